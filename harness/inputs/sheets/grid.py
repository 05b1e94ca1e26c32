"""Files and DataFrames as rows of cells, within the limits on size."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from harness.errors import InputError
from harness.files import read_bytes, read_text
from harness.inputs.sheets.cells import Cell, fold, is_value, tidy

MAX_BYTES = 20_000_000
MAX_UNZIPPED_BYTES = 100_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
MAX_CELLS = 2_000_000
HEAD = 50  # the rows in which the separator and the header are looked for

type Row = list[Cell]


def file_rows(path: Path, worksheet: str | None) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv")
    rows = _workbook_rows(path, worksheet) if suffix in (".xlsx", ".xlsm") else _text_rows(path)
    return _cells(rows, str(path))


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    """A named index counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return [[tidy(str(name)) for name in frame.columns], *_cells(frame.itertuples(index=False), "DataFrame")]


def _cells(rows: Iterable[Iterable[Any]], where: str) -> list[Row]:
    grid: list[Row] = []
    count = 0
    for row in rows:
        cells = [_cell(value) for value in islice(row, MAX_COLUMNS + 1)]
        count += len(cells)
        grid.append(cells)
        if len(grid) > MAX_ROWS or len(cells) > MAX_COLUMNS or count > MAX_CELLS:
            raise InputError(
                f"{where}: row {len(grid)}: past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
                f"or {MAX_CELLS:,} cells"
            )
    return grid


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return tidy(value)
    if pd.isna(value) is True:
        return ""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else tidy(str(value))


def _text_rows(path: Path) -> Iterator[list[str]]:
    text = read_text(path, MAX_BYTES)
    separator = max(",;\t|", key=lambda candidate: _fit_of(candidate, text[:100_000]))
    done = 0
    try:
        for row in _split(text, separator):
            done += 1
            yield row
    except csv.Error as error:
        raise InputError(f"{path}: row {done + 1}: a quotation mark is unclosed or out of place ({error})") from None


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _fit_of(separator: str, text: str) -> tuple[int, int]:
    """The right separator sets the most numbers and dates free, even among decimal commas."""
    cells: list[str] = []
    with suppress(csv.Error):
        for row in islice(_split(text, separator), HEAD):
            cells += row[:MAX_COLUMNS]
    return sum(is_value(tidy(cell)) for cell in cells), len(cells)


def _workbook_rows(path: Path, worksheet: str | None) -> Iterator[list[Any]]:
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > MAX_UNZIPPED_BYTES:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNZIPPED_BYTES / 1e6:g} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = load_workbook(content, read_only=True, data_only=True)
            for row in _chosen(book.worksheets, worksheet, path).iter_rows():
                yield [_as_shown(cell) for cell in row]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets out whatever its ZIP and XML readers raise
        raise InputError(f"{path}: not an Excel workbook that can be read ({error})") from None


def _chosen(pages: list[Any], worksheet: str | None, path: Path) -> Any:
    for page in pages:
        page.reset_dimensions()  # the stored ones are often wrong
    if worksheet is not None:
        candidates = [page for page in pages if fold(page.title) == fold(worksheet)]
    else:
        tables = [page for page in pages if page.sheet_state == "visible" and _holds_table(page)]
        candidates = tables or pages[:1]
    if len(candidates) != 1:
        titles = ", ".join(page.title for page in pages)
        raise InputError(f"{path}: set `worksheet` to the one that holds the table: {titles}")
    return candidates[0]


def _holds_table(page: Any) -> bool:
    rows = page.iter_rows(max_row=HEAD, values_only=True)
    return sum(sum(value is not None for value in row) > 2 for row in rows) > 1


def _as_shown(cell: Any) -> Any:
    """A cell that shows 43% holds 0.43, and is read like the text `43%`."""
    return cell.value * 100 if isinstance(cell.value, int | float) and "%" in _codes(cell) else cell.value


def _codes(cell: Any) -> str:
    """The number format without its literal text."""
    return "".join(cell.number_format.replace("\\%", "").split('"')[::2])
