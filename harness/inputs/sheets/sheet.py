"""A table that knows where each cell came from, and gathers every problem before it raises."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.inputs.sheets.cells import (
    Cell,
    DateOrder,
    DecimalMark,
    as_text,
    date_readings,
    fold,
    is_missing,
    is_value,
    number_readings,
    range_ends,
)
from harness.inputs.sheets.grid import HEAD, MAX_CELLS, Row, file_rows, frame_rows

MAX_PROBLEMS_SHOWN = 100
YEARS = range(1800, 2200)


@dataclass(frozen=True)
class Sheet:
    """Typed columns are Series indexed by row number, as a spreadsheet counts them. Bad cells come back missing."""

    source: str
    header: tuple[str, ...]
    cells: dict[int, Row]  # the whole file by row number, each row as wide as the header
    rows: pd.Index  # the row numbers that columns are read from
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    problems: list[tuple[int, str]] = field(default_factory=list)  # shared with the sheets that `keep` makes

    @property
    def columns(self) -> list[str]:
        return [name for name in self.header if name]

    def find(self, *names: str) -> str | None:
        """The header of the first of these columns that exists, whatever its case, spacing and punctuation."""
        for name in names:
            matches = [c for c in self.columns if c == name] or [c for c in self.columns if fold(c) == fold(name)]
            if len(matches) > 1:
                raise InputError(f"{self.source}: {len(matches)} columns are called {name!r}; rename all but one")
            if matches:
                return matches[0]
        return None

    def require(self, *names: str) -> list[str]:
        """The headers of all these columns, or an error that names every one that is absent."""
        absent = [name for name in dict.fromkeys(names) if self.find(name) is None]
        if absent:
            lines = [f"{self.source}: no column {name!r}{self._near(name)}" for name in absent]
            raise InputError("\n".join([*lines, f"Its columns are: {', '.join(self.columns)}"]))
        return [self.find(name) or name for name in names]

    def keep(self, rows: Iterable[int]) -> "Sheet":
        return replace(self, rows=pd.Index(list(rows), dtype=int, name="row"))

    def raw(self, column: str) -> dict[int, Cell]:
        position = self.header.index(self.require(column)[0])
        return {row: self.cells[row][position] for row in self.rows}

    def text(self, column: str, *, required: bool = True) -> pd.Series:
        """An empty cell is ""."""
        values = {row: "" if cell == "#N/A" else as_text(cell) for row, cell in self.raw(column).items()}
        for row, value in values.items():
            if required and not value:
                self.complain(row, column, "is empty")
        return pd.Series(list(values.values()), self.rows, dtype=str)

    def numbers(
        self, column: str, *, required: bool = True, whole: bool = False, low: float = -np.inf, high: float = np.inf
    ) -> pd.Series:
        """An empty cell is NaN, and `43%` is 43. In a `whole` column, `1,200` and `1.200` are both 1200."""
        cells = self._filled(column, required)
        mark = self.decimal or _decimal_mark(cells.values())
        if mark is None and not whole and any(len(set(number_readings(c).values())) > 1 for c in cells.values()):
            mark = _decimal_mark(self._distinct_cells())
        values = {}
        for row, cell in cells.items():
            try:
                values[row] = _number(cell, mark, whole, low, high)
            except ValueError as error:
                self.complain(row, column, f"{_quoted(cell)} {error}")
        return pd.Series(values, dtype=float).reindex(self.rows)

    def dates(
        self, column: str, *, required: bool = True, of_range: Literal["first", "last"] | None = None
    ) -> pd.Series:
        """An empty cell is NaT. `of_range` allows cells such as `2-4 Aug 2013`, and says which end is wanted."""
        values, year_first, order = {}, {}, self.date_order
        for row, cell in self._filled(column, required).items():
            days = date_readings(range_ends(cell)[of_range == "last"] if of_range else cell)
            if order is None and days.get("dmy") != days.get("mdy"):
                order = self._evident_order(row, column, cell)
            day, year_first[row] = days.get(order or "dmy"), days.get("ymd")
            if day and day.year in YEARS:
                values[row] = day
            elif days and not day:
                self.complain(row, column, f"{_quoted(cell)} is not a date in the order {order or 'dmy'} (date_order)")
            else:
                self.complain(row, column, f"{_quoted(cell)} is not a date; write it like 2024-01-31")
        # 24-01-05 is a date either way round, but a day read as a year scatters the dates over decades.
        if not self.date_order and values and all(year_first.values()) and _span(year_first) < _span(values):
            advice = 'the dates could have the year first or last; set date_order = "ymd", "dmy" or "mdy"'
            raise InputError(f"{self.source}: column {self.find(column)}: {advice}")
        return pd.Series(values, dtype="datetime64[s]").reindex(self.rows)

    def where(self, row: int, column: str | None = None) -> str:
        return f"{self.source}: row {row}" + (f", column {self.find(column) or column}" if column else "")

    def complain(self, row: int, column: str | None, problem: str) -> None:
        self.problems.append((row, f"{self.where(row, column)}: {problem}"))

    def raise_problems(self, advice: str = "") -> None:
        if self.problems:
            raise InputError("\n".join([*self.problem_lines(), advice]).rstrip())

    def problem_lines(self) -> list[str]:
        lines = [line for _, line in sorted(dict.fromkeys(self.problems), key=lambda problem: problem[0])]
        if len(lines) > MAX_PROBLEMS_SHOWN:
            lines[MAX_PROBLEMS_SHOWN:] = [f"... and {len(lines) - MAX_PROBLEMS_SHOWN:,} more"]
        return lines

    def _filled(self, column: str, required: bool) -> dict[int, Cell]:
        cells = self.raw(column)
        for row, cell in cells.items():
            if required and is_missing(cell):
                self.complain(row, column, "has no value")
        return {row: cell for row, cell in cells.items() if not is_missing(cell)}

    def _evident_order(self, row: int, column: str, cell: Cell) -> DateOrder:
        """The order that most of the file's dates insist on, so that the odd one out is the one reported."""
        allowed = [date_readings(end).keys() for other in self._distinct_cells() for end in range_ends(other)]
        day_first = sum(("dmy" in orders) - ("mdy" in orders) for orders in allowed)
        if not day_first:
            advice = 'could have the day or the month first; set date_order = "dmy", "mdy" or "ymd"'
            raise InputError(f"{self.where(row, column)}: {_quoted(cell)} {advice}")
        return "dmy" if day_first > 0 else "mdy"

    def _distinct_cells(self) -> set[Cell]:
        return {cell for row in self.cells.values() for cell in row}

    def _near(self, name: str) -> str:
        by_key = {fold(column): column for column in self.columns}
        return "".join(f"; is it {by_key[key]!r}?" for key in difflib.get_close_matches(fold(name), by_key, n=1))


def read_sheet(
    source: Path | pd.DataFrame,
    *,
    worksheet: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> Sheet:
    """Rows above the header and empty rows are passed over. A DataFrame's rows count from 0, as in `iloc`."""
    if isinstance(source, pd.DataFrame):
        name, rows = "DataFrame", dict(enumerate(frame_rows(source), -1))
    else:
        name, rows = str(source), dict(enumerate(file_rows(source, worksheet), 1))
    rows = {number: row for number, row in rows.items() if any(cell != "" for cell in row)}
    if not rows:
        raise InputError(f"{name}: is empty")
    top = min(rows) if isinstance(source, pd.DataFrame) else _header_row(rows)
    header = tuple(as_text(cell) for cell in rows[top])
    width = max(position for position, title in enumerate(header, 1) if title)
    body = {number: row for number, row in rows.items() if number > top}
    if not body:
        raise InputError(f"{name}: has no rows below its header (row {top})")
    if len(body) * width > MAX_CELLS:
        raise InputError(f"{name}: past the limit of {MAX_CELLS:,} cells")
    cells = {number: row[:width] + [""] * (width - len(row)) for number, row in body.items()}
    sheet = Sheet(name, header[:width], cells, pd.Index(list(cells), name="row"), decimal, date_order)
    for number, row in body.items():
        if len(row) > len(header) and any(is_value(cell) for cell in row[width:]):
            sheet.complain(number, None, f"has {len(row)} cells under {width} headings; is a comma not in quotes?")
    return sheet


def _span(days: dict[int, Any]) -> timedelta:
    return max(days.values()) - min(days.values())


def _header_row(rows: dict[int, Row]) -> int:
    """The row with the most distinct names, down to the first full row of figures."""
    head = {number: [cell for cell in rows[number] if cell != ""] for number in list(rows)[:HEAD]}
    widest = max(map(len, head.values()))
    scores = {}
    for number, cells in head.items():
        scores[number] = len({cell for cell in cells if not is_value(cell) and not is_missing(cell)}), len(cells)
        if len(cells) > max(widest / 2, 2) and any(map(is_value, cells)):
            break
    return max(scores, key=scores.__getitem__)


def _decimal_mark(cells: Iterable[Cell]) -> str | None:
    """The mark that these cells insist on, if they agree."""
    marks = {next(iter(readings)) for cell in cells if len(readings := number_readings(cell)) == 1}
    return marks.pop() if len(marks) == 1 else None


def _number(cell: Cell, mark: str | None, whole: bool, low: float, high: float) -> float:
    readings = number_readings(cell)
    values = set(readings.values())
    if not values:
        raise ValueError("is not a number")
    if len(values) == 1 or (whole and (mark is None or not readings[mark].is_integer())):
        value = max(values)
    elif mark or "." in as_text(cell):
        value = readings[mark or "."]
    else:
        raise ValueError(f'could be {min(values):g} or {max(values):g}; set decimal = "," or "."')
    if whole and not value.is_integer():
        raise ValueError("is not a whole number")
    if not low <= value <= high:
        raise ValueError(f"is below {low:g}" if value < low else f"is above {high:g}")
    return value


def _quoted(cell: Cell) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")
