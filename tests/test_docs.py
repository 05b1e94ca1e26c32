import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness.cli.commands import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    return [shlex.split(line, comments=True) for line in re.findall(r"^(?:\$ )?harness (.+)$", page.read_text(), re.M)]


def test_the_tutorial_runs(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    results = [cli(*command) for command in commands(ROOT / "docs" / "your-polls.md")]
    assert [result.code for result in results] == [0, 0, 0]
    assert "converged" in results[1].out
    assert "<img" in (tmp_path / "results" / "report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_use_real_flags_and_links_lead_somewhere(page):
    from typer.main import get_command

    for name, *arguments in commands(page):
        flags = {flag for parameter in get_command(app).commands[name].params for flag in parameter.opts}
        assert {word for word in arguments if word.startswith("--")} <= flags
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
