"""What the poll, seat and history tables have in common: finding their columns and matching their labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.errors import InputError
from harness.inputs.seats.projection import Codes
from harness.inputs.seats.recipe import Recipe
from harness.inputs.sheets import Sheet, fold, read_sheet, usual_spellings
from harness.study import Study

MAX_ROWS = 10_000
MAX_PARTIES = 50
MAX_GROUPS = 20
MAX_COUNT = 1e10


def open_sheet(source: object, recipe: Recipe, study: Study) -> Sheet:
    if not isinstance(source, str | Path | pd.DataFrame):
        raise InputError(f"{study.source}: recipe: polls: must be a path or a DataFrame (got {source!r})")
    sheet = read_sheet(
        source if isinstance(source, pd.DataFrame) else study.locate(source),
        worksheet=recipe.worksheet,
        decimal=recipe.decimal,
        date_order=recipe.date_order,
    )
    if len(sheet.rows) > MAX_ROWS:
        raise InputError(f"{sheet.source}: past the limit of {MAX_ROWS:,} rows")
    return sheet


def optional_column(sheet: Sheet, recipe: Recipe, role: str) -> str | None:
    header = getattr(recipe.columns, role)
    return sheet.require(header)[0] if role in recipe.columns.model_fields_set else sheet.find(header)


def spare_columns(sheet: Sheet, recipe: Recipe, used: Iterable[str] = ()) -> list[str]:
    """The columns that have no role, are not ignored and are not among `used`."""
    taken = {fold(name) for name in (*dict(recipe.columns).values(), *recipe.ignore, *used)}
    return [column for column in sheet.columns if fold(column) not in taken]


def counts(sheet: Sheet, columns: Sequence[str], *, required: bool = True, whole: bool = True) -> Array:
    """By (row, column); NaN where a cell is empty."""
    read = [sheet.numbers(c, required=required, whole=whole, low=0, high=MAX_COUNT) for c in sheet.require(*columns)]
    return np.column_stack(read)


def votes_or_percentages(sheet: Sheet, columns: Sequence[str]) -> Array:
    """Votes are whole, which settles what `1.200` means, so only a table that is not may hold percentages."""
    trial = replace(sheet, problems=[])
    votes = counts(trial, columns, required=False)
    if not trial.problems:
        return votes
    whole = not are_percentages(counts(trial, columns, required=False, whole=False))
    return counts(sheet, columns, required=False, whole=whole)


def are_percentages(table: Array) -> bool:
    """Real counts do not keep summing to 100, less some who are undecided."""
    totals = np.nansum(table, axis=1)
    return bool(((totals >= 70) & (totals <= 105)).mean() > 0.75)


def labels(sheet: Sheet, column: str) -> pd.Series:
    text = sheet.text(column)
    return text.map(usual_spellings(text))


def party_codes(sheet: Sheet, column: str, parties: Sequence[str]) -> Codes:
    text = sheet.text(column)
    known = {fold(party): code for code, party in enumerate(parties)}
    codes = text.map({label: known.get(fold(label), -1) for label in text.unique()}).to_numpy(int)
    for row in sheet.rows[(codes < 0) & (text != "")]:
        sheet.complain(row, column, f"{text[row]!r} is none of the parties in both tables ({', '.join(parties)})")
    return codes


def refuse_repeats(sheet: Sheet, keys: pd.DataFrame, what: str) -> None:
    first: dict[tuple, int] = {}
    for row, key in zip(sheet.rows, keys.itertuples(index=False, name=None), strict=True):
        if first.setdefault(key, row) != row:
            sheet.complain(row, None, f"has the same {what} as row {first[key]}")


def position(label: str, known: Sequence[str], setting: str) -> int:
    """Where the label that a setting gives stands among the data's."""
    keys = [fold(name) for name in known]
    if fold(label) not in keys:
        listed = ", ".join(known[:MAX_PARTIES]) + (", ..." if len(known) > MAX_PARTIES else "")
        raise InputError(f"{setting}: {label!r} is not in the data, which has: {listed}")
    return keys.index(fold(label))


def holds_figures(sheet: Sheet, column: str) -> bool:
    """Whether any cell is a number. Reads a copy, so that text leaves no complaint behind."""
    return bool(replace(sheet, problems=[], decimal=".").numbers(column, required=False).notna().any())
