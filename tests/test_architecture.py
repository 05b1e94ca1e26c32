import ast
import subprocess
import sys
from pathlib import Path

import pytest

import harness

PACKAGE = Path(harness.__file__).parent
FLOW = ["bugs", "study", "inputs", "engines", "fits", "checks", "tasks", "report", "cli"]


def imports():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
                yield from ((path.relative_to(PACKAGE).with_suffix(""), module.split(".")) for module in modules)


def test_imports_point_backwards():
    forwards = [
        (path, module)
        for path, module in imports()
        if module[0] == "harness" and len(module) > 1 and module[1] in FLOW and path.parts[0] in FLOW
        if FLOW.index(module[1]) > FLOW.index(path.parts[0]) or (path.parts[0], module[1]) == ("engines", "inputs")
    ]
    assert not forwards


def test_heavy_libraries_have_one_home():
    assert {str(path) for path, module in imports() if module[0] == "pyjags"} == {"engines/jags/worker"}
    homes = {"/".join(path.parts[:2]) for path, module in imports() if module[0] == "jax"}
    assert homes <= {"bugs/compiler", "engines/hmc"}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("harness.pytest_plugin", {"numpy", "pydantic", "lark"}),
        ("harness.cli.commands", {"numpy", "pydantic", "lark"}),
        ("harness.tasks.lint", {"numpy"}),
        ("harness.tasks.check, harness.cli.console", {"jax", "pyjags", "arviz", "matplotlib", "scipy", "xarray"}),
    ],
)
def test_start_up_loads_only_what_it_needs(module, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not unwanted & set(loaded.split())


def test_the_api_is_a_dozen_names_or_fewer():
    assert len(harness.__all__) <= 12
    assert all(callable(getattr(harness, name)) for name in harness.__all__)
