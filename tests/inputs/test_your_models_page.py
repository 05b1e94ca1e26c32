import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from harness.inputs import prepare
from harness.study import load

PAGE = (Path(__file__).parents[2] / "docs" / "your-models.md").read_text()
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def folder(tmp_path):
    for name, language in (("line.bug", "bugs"), ("line.R", "r"), ("line.toml", "toml")):
        (tmp_path / name).write_text(BLOCKS[language])
    return tmp_path


def test_the_command_finds_the_least_squares_slope(folder):
    program, *arguments = shlex.split(BLOCKS["sh"])
    subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=folder, check=True)
    data = pd.DataFrame(prepare(load(folder / "line.toml")).data).dropna()
    slope = pd.read_csv(folder / "results" / "summary.csv", index_col="quantity").loc["b"]
    assert slope["mean"] == pytest.approx(data.y.cov(data.x) / data.x.var(), abs=5 * slope["mcse"])
    assert (folder / "results" / "CODAindex.txt").is_file()
