import json
import sys
from types import SimpleNamespace

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Fits are shared between tests, but never with the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def in_process(monkeypatch):
    """Many fits run one after another in this process, where patches reach them."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    return write


@pytest.fixture
def mean_study(write):
    """A normal mean whose posterior is exactly N(10 / 4.01, 1 / 4.01)."""
    write(
        "mean.bug",
        "model {\n  vague <- 0.01\n  mu ~ dnorm(0, vague)\n  for (i in 1:N) {\n    y[i] ~ dnorm(mu, 1)\n  }\n}\n",
    )
    write("mean.json", {"N": 4, "y": [1, 2, 3, 4]})
    return write("mean.toml", 'model = "mean.bug"\nmonitor = ["mu"]\nrecipe.data = "mean.json"\nsampling.chains = 2\n')


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `harness ARGUMENTS` in this process."""
    from harness.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["harness", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=output.out, err=output.err)

    return run
