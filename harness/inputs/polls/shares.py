"""From the figures in a file to each party's share of decided voters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.inputs.polls.pollsters import listed
from harness.inputs.polls.recipe import Recipe
from harness.inputs.sheets import Sheet, among


@dataclass(frozen=True)
class Figures:
    """Percentages by poll and by the recipe's labels, wherever the file keeps them."""

    values: pd.DataFrame  # NaN where a cell is empty or unreadable
    unreadable: pd.Index  # the polls with a cell that has already been reported
    complain: Callable[[int, str | None, str], None]  # poll, label, problem


def wide_figures(sheet: Sheet, recipe: Recipe) -> Figures:
    labels = _labels(recipe)
    sheet.require(*labels)
    before = len(sheet.problems)
    values = pd.DataFrame({label: sheet.numbers(label, required=False, low=0, high=100) for label in labels})
    return Figures(_in_percent(values), pd.Index([row for row, _ in sheet.problems[before:]]), sheet.complain)


def long_figures(sheet: Sheet, poll_of_row: pd.Series, recipe: Recipe) -> Figures:
    columns, labels = recipe.columns, _labels(recipe)
    written = sheet.text(columns.party)
    before = len(sheet.problems)
    shares = sheet.numbers(columns.share, required=False, low=0, high=100)
    unreadable = pd.Index(poll_of_row[[row for row, _ in sheet.problems[before:]]])
    rows = {label: written.index[among(written, [label])] for label in labels}
    if not _remainder_is_computed(recipe):
        for row in written.index[~among(written, [*labels, ""])]:
            sheet.complain(row, columns.party, f"{written[row]!r} belongs to none of the recipe's `parties`")
    in_file = sheet.keep(sheet.cells).text(columns.party, required=False)
    if absent := [label for label in labels if not among(in_file, [label]).any()]:
        raise InputError(f"{sheet.source}: column {columns.party} has no {absent[0]!r}; it has {listed(in_file)}")

    polls = pd.Index(poll_of_row.unique())
    row_of = {label: dict(zip(poll_of_row[found], found, strict=True)) for label, found in rows.items()}
    values = pd.DataFrame(
        {label: shares[found].set_axis(poll_of_row[found]).reindex(polls) for label, found in rows.items()}
    )

    def complain(poll: int, label: str | None, problem: str) -> None:
        row = row_of[label].get(poll, poll) if label else poll
        sheet.complain(row, columns.share, f"{label or 'the poll that starts here:'} {problem}")

    return Figures(_in_percent(values), unreadable, complain)


def decided_shares(figures: Figures, recipe: Recipe) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """For each sound poll: shares that sum to 1 (NaN if unreported), the fraction decided, and the total as written."""
    values = figures.values.drop(figures.unreadable)
    shares = pd.DataFrame(
        {party: values[list(labels)].sum(axis=1, min_count=1) for party, labels in recipe.parties.items()}
    )
    shares = shares.astype(float)
    if recipe.zero_is_missing:
        named = [party for party in recipe.parties if party != recipe.remainder]
        shares[named] = shares[named].replace(0, np.nan)
    shares = shares[~_incomplete(values, shares, figures, recipe)]

    undecided = values.loc[shares.index, list(recipe.undecided)].sum(axis=1).astype(float)
    if _remainder_is_computed(recipe):
        shares[recipe.remainder] = (100 - undecided - shares.sum(axis=1)).clip(lower=0)
    decided = shares.sum(axis=1)
    # Some pollsters print the undecided beside shares that already leave them out.
    total = decided.where((decided - 100).abs() < (decided + undecided - 100).abs(), decided + undecided)
    sound = ((total - 100).abs() <= recipe.checks.total + 1e-9) & (decided > 0) & (undecided < 100)
    for poll in total.index[~sound]:
        value = total[poll]
        hint = "is a party or `undecided` not in the recipe?" if value < 100 else "is a share counted twice?"
        figures.complain(poll, None, f"the shares add up to {value:.4g}, not 100 (checks.total); {hint}")
    return shares[sound].div(decided[sound], axis=0), 1 - undecided[sound] / 100, total[sound]


def _incomplete(values: pd.DataFrame, shares: pd.DataFrame, figures: Figures, recipe: Recipe) -> pd.Series:
    """Report the shares that are missing without leave. The remainder needs only one of its columns."""
    incomplete = pd.Series(False, shares.index)
    for party, labels in recipe.parties.items():
        absent = shares[party].isna()
        for label in labels:
            if party == recipe.remainder:
                missing = absent & (label == labels[-1])
                hint = f"set parties.{party} = [] to take what is left of 100"
            else:
                missing = values[label].isna() & ~absent if party in recipe.optional else values[label].isna() | absent
                hint = f"if some polls do not report {party}, list it in `optional`"
            for poll in shares.index[missing]:
                figures.complain(poll, label, f"has no share; {hint}")
            incomplete |= missing
    return incomplete


def _labels(recipe: Recipe) -> list[str]:
    return [label for labels in (*recipe.parties.values(), recipe.undecided) for label in labels]


def _remainder_is_computed(recipe: Recipe) -> bool:
    return recipe.remainder is not None and not recipe.parties[recipe.remainder]


def in_proportions(values: pd.DataFrame) -> bool:
    return bool(values.max(axis=1).median() <= 1)


def _in_percent(values: pd.DataFrame) -> pd.DataFrame:
    """Rounded, so that 0.435 and 43.5 give the very same counts."""
    return (values * (100 if in_proportions(values) else 1)).round(9)
