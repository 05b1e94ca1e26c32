import io

import pandas as pd
import pytest
from rich.console import Console

from harness.blocks import Chart, Table, Text
from harness.report.cells import cells
from harness.report.folder import Folder
from harness.report.page import Page
from harness.report.terminal import as_text, show
from harness.report.write import write

NAMES = ["<script>x</script>", "[bold]x[/bold]", "=1+1", "$\\frac{$", "a|b", "\x1b[2Jx"]
FRAME = pd.DataFrame({"movement": [-1.25, 0.001, 2, 3, 4, 5]}, pd.Index(NAMES, name="party"))
BLOCKS = [
    Text(NAMES[0]),
    Table("t", NAMES[0], FRAME),
    Chart("../c", NAMES[3], lambda f: f.subplots().set_title(NAMES[3])),
]


@pytest.fixture
def written(tmp_path):
    def written(**options):
        write(Page("run", NAMES[0], BLOCKS, list, {}, frames={"t": FRAME}), Folder(tmp_path / "out", "run"), **options)
        return tmp_path / "out"

    return written


def test_names_stay_text_in_the_terminal():
    text = as_text(BLOCKS)
    assert "[bold]x[/bold]" in text
    assert "\x1b" not in text


def test_a_wide_table_goes_on_underneath_with_each_error_beside_its_value():
    columns = [name for fit in "abcd" for name in (fit * 12, f"± {fit}")]
    frame = pd.DataFrame([range(101, 109)], pd.Index(["row"], name="party"), columns)
    output = io.StringIO()
    show([Table("t", "Wide", frame)], Console(file=output, width=58, height=25, force_terminal=True, color_system=None))
    rows = [line.split()[1:] for line in output.getvalue().splitlines() if line.startswith("row")]
    assert rows == [["101", "102", "103", "104"], ["105", "106", "107", "108"]]


def test_names_stay_text_in_html_and_csv(written):
    folder = written()
    page = (folder / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "\n'=1+1,2.0\n" in (folder / "t.csv").read_text()
    assert ",-1.25\n" in (folder / "t.csv").read_text()


def test_names_stay_text_in_markdown(written):
    folder = written(markdown=True)
    text = (folder / "README.md").read_text()
    assert "<script>" not in text
    assert r"a\|b" in text
    assert [path.name for path in folder.glob("*.png")] == ["-c.png"]


def test_numbers_are_rounded_for_display_only():
    assert [row[1] for row in cells(Table("t", "", FRAME))[1][:3]] == ["-1.2", "0.0", "+2.0"]


def test_a_wide_table_is_never_cropped():
    frame = pd.DataFrame([[1000.5 + n for n in range(30)]])
    assert all(f"{value}" in as_text([Table("t", "", frame)]) for value in frame.iloc[0])
