import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from harness.errors import InputError
from harness.inputs.sheets import grid, read_sheet
from harness.inputs.sheets.cells import date_readings, number_readings, range_ends, tidy

CLEAN = "firm,end date,n,vote\nRéaction,2024-01-31,1200,43.5\nB,2024-02-01,950,7\n"
VALUES = [["Réaction", "B"], [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1)], [1200, 950], [43.5, 7]]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.fixture
def sheet_of(tmp_path):
    def read(content, **options):
        path = tmp_path / "polls.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(path, **options)

    return read


def values(sheet):
    columns = sheet.text("Firm"), sheet.dates("end_date"), sheet.numbers("N", whole=True), sheet.numbers("vote")
    sheet.raise_problems()
    return [column.tolist() for column in columns]


def workbook(path, **pages):
    book = Workbook()
    book.remove(book.active)
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n") + ",,,,\r\n",
        CLEAN.replace(",", ", "),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("\nB", "\n  \n\nB"),
        CLEAN.replace("firm,end date", " FIRM ,EndDate"),
        "National polls\nExported,2024-03-01\n\n" + CLEAN,
        "Poll,Poll,Result,Result\n" + CLEAN,
        "sep=;\nfirm;end date;n;vote\nRéaction;31.01.2024;1.200;43,5\nB;01.02.2024;950;7\n",
        'firm,end date,n,vote\nRéaction,1/31/24,"1,200",43.5%\nB,2/1/24,950.0,7 %\n',
        "firm|end date|n|vote\nRéaction|45322|1\u00a0200|4.35e1\nB|45323|950|７\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(sheet_of, content):
    assert values(sheet_of(content)) == VALUES


@pytest.mark.parametrize(
    "text",
    [
        "2013-09-02",
        "2013/9/2",
        "20130902",
        "2 Sep 2013",
        "02-SEP-13",
        "2 Sept. 2013",
        "September 2, 2013",
        "Monday, 2nd of September 2013",
        "2013-09-02T23:30:00+10:00",
        "2 Sep 2013 9:05 PM",
    ],
)
def test_dates_that_can_mean_one_day(text):
    assert set(date_readings(text).values()) == {date(2013, 9, 2)}


@pytest.mark.parametrize("text", ["2013", "Sep 2013", "2 Sep", "2013-02-30", "soon", "1200"])
def test_no_part_of_a_date_is_made_up(text):
    assert not date_readings(text)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2–4 Aug 2013", "2013-08-02", "2013-08-04"),
        ("28 Jul - 4 Aug 2013", "2013-07-28", "2013-08-04"),
        ("Aug 2-4, 2013", "2013-08-02", "2013-08-04"),
        ("28 Dec–3 Jan 2014", "2013-12-28", "2014-01-03"),
        ("2013-08-02 to 2013-08-04", "2013-08-02", "2013-08-04"),
        ("4 Aug 2013", "2013-08-04", "2013-08-04"),
    ],
)
def test_ranges_of_dates(sheet_of, text, first, last):
    sheet = sheet_of(f'firm,dates\nA,"{text}"\n')
    assert [str(sheet.dates("dates", of_range=end)[2].date()) for end in ("first", "last")] == [first, last]


def test_day_or_month_first_is_never_guessed(sheet_of):
    content = "firm,day\nA,01/02/2024\nB,03/04/2024\n"
    with pytest.raises(InputError, match=r"row 2, column day: '01/02/2024'.*date_order"):
        sheet_of(content).dates("day")
    assert sheet_of(content, date_order="mdy").dates("day")[2] == pd.Timestamp(2024, 1, 2)


def test_a_short_year_that_comes_first_is_not_read_as_the_day(sheet_of):
    content = "firm,day\nA,24-01-05\nB,24-03-17\n"
    with pytest.raises(InputError, match=r"year first or last.*date_order"):
        sheet_of(content).dates("day")
    assert sheet_of(content, date_order="ymd").dates("day")[2] == pd.Timestamp(2024, 1, 5)
    assert sheet_of("firm,day\nA,05-01-24\nB,17-03-24\n").dates("day")[2] == pd.Timestamp(2024, 1, 5)


def test_a_table_copied_from_the_web(sheet_of):
    sheet = sheet_of("firm,days,n\nA[3],12/30 - 1/2/2024,1124 LV\nA [b][12],1/11 - 1/13/2024,900[4]\n")
    assert (list(sheet.text("firm")), list(sheet.numbers("n"))) == (["A", "A"], [1124, 900])
    assert list(sheet.dates("days", of_range="first").astype(str)) == ["2023-12-30", "2024-01-11"]


def test_rows_left_out_still_show_the_order_of_dates(sheet_of):
    sheet = sheet_of("firm,day\nA,01/02/2024\nB,23/04/2024\n").keep([2])
    assert sheet.dates("day").tolist() == [pd.Timestamp(2024, 2, 1)]


def test_a_date_in_the_other_order_is_the_one_reported(sheet_of):
    sheet = sheet_of("firm,day\nA,21/02/2024\nB,02/22/2024\nC,23/02/2024\n")
    sheet.dates("day")
    assert [row for row, _ in sheet.problems] == [3]


def test_a_comma_that_could_be_either_mark_asks_for_the_setting(sheet_of):
    content = "firm;vote\nA;1,234\n"
    sheet = sheet_of(content)
    assert sheet.numbers("vote").isna().all()
    with pytest.raises(InputError, match=r"could be 1\.234 or 1234; set decimal"):
        sheet.raise_problems()
    assert sheet_of(content, decimal=",").numbers("vote").tolist() == [1.234]
    assert sheet_of("firm;vote;other\nA;1,234;5,5\n").numbers("vote").tolist() == [1.234]


def test_every_problem_is_raised_at_once_with_file_row_and_column(sheet_of):
    sheet = sheet_of("Title\n\nfirm,end date,n,vote\n,2024-01-31,12.5,#DIV/0!\n\nB,soon,#N/A,inf\n")
    with pytest.raises(InputError) as raised:
        values(sheet)
    assert [line.split("polls.csv: ")[1] for line in str(raised.value).splitlines()] == [
        "row 4, column firm: is empty",
        "row 4, column n: '12.5' is not a whole number",
        "row 4, column vote: '#DIV/0!' is not a number",
        "row 6, column end date: 'soon' is not a date; write it like 2024-01-31",
        "row 6, column n: has no value",
        "row 6, column vote: 'inf' is not a number",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("firm,end date,n,vote\n", "no rows below its header"),
        (CLEAN.replace("1200", "1,200"), "row 2: has 5 cells under 4 headings"),
        (CLEAN.replace("43.5", '"43.5'), "row 2: a quotation mark"),
        (CLEAN.replace("vote", "votes"), "no column 'vote'; is it 'votes'"),
        (CLEAN.replace("vote", "n"), "2 columns are called"),
    ],
)
def test_broken_tables_are_refused_with_the_cause(sheet_of, content, message):
    with pytest.raises(InputError, match=message):
        values(sheet_of(content))


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    rows = [["Polls"], [], ["firm", "end date", "n", "vote"], ["Réaction", datetime(2024, 1, 31, 9), 1200, 0.435]]
    book = workbook(tmp_path / "p.xlsx", Notes=[["Read me"]], Polls=[*rows, ["B", "1 Feb 2024", "950", 7]])
    book["Polls"]["D4"].number_format = "0.0%"
    book.save(tmp_path / "p.xlsx")
    sheet = read_sheet(tmp_path / "p.xlsx")
    assert (values(sheet), list(sheet.rows)) == (VALUES, [4, 5])


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    workbook(tmp_path / "p.xlsx", State=[["a", "b", "c"], [1, 2, 3]], Federal=[["a", "b", "c"], [4, 5, 6]])
    with pytest.raises(InputError, match=r"`worksheet`.*State, Federal"):
        read_sheet(tmp_path / "p.xlsx")
    assert read_sheet(tmp_path / "p.xlsx", worksheet="federal").numbers("a").tolist() == [4]


def test_a_file_that_is_no_workbook(tmp_path):
    (tmp_path / "p.xlsx").write_text(CLEAN)
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_sheet(tmp_path / "p.xlsx")


def test_a_dataframe_with_its_own_types_and_a_named_index():
    frame = pd.DataFrame(dict(zip(["firm", "end date", "n", "vote"], VALUES, strict=True)))
    assert values(read_sheet(frame.astype({"n": "Int64", "firm": "category"}).set_index("end date"))) == VALUES
    gaps = read_sheet(pd.DataFrame({"firm": ["A", "B", "C"], "vote": [pd.NA, np.nan, None]}))
    assert gaps.numbers("vote", required=False).isna().all()


def test_limits(sheet_of, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="1,000 columns"):
        sheet_of("a," * 2000 + "\n1\n")
    monkeypatch.setattr(grid, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="row 3: past the limit"):
        sheet_of(CLEAN)
    monkeypatch.setattr(grid, "MAX_UNZIPPED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "p.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_sheet(tmp_path / "p.xlsx")


@seeded
@given(st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_survive_each_country_s_marks(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert set(number_readings(text).values()) == {hundredths / 100}


@seeded
@given(st.lists(st.sampled_from([*"0129-–/.,: e%٣²", "2013", "Aug", "to", "999"]), max_size=12).map("".join))
def test_any_cell_reads_as_finite_values_or_as_none(text):
    assert all(np.isfinite(value) for value in number_readings(tidy(text)).values())
    assert all(isinstance(day, date) for end in range_ends(tidy(text)) for day in date_readings(end).values())
