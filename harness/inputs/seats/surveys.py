"""The poll table: respondents by party, one row for each poll and voter group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.errors import InputError
from harness.inputs.seats import reading
from harness.inputs.seats.recipe import Recipe
from harness.inputs.sheets import Sheet, among

MAX_RESPONDENTS = 1e8  # in all; JAGS's counts are 32-bit


@dataclass(frozen=True)
class Polls:
    rows: pd.DataFrame  # poll, pollster, date and group, by row number in the file
    respondents: Array  # (row, party)

    def take(self, which: np.ndarray) -> "Polls":
        return Polls(self.rows.iloc[which], self.respondents[which])


def read_polls(sheet: Sheet, parties: Sequence[str], recipe: Recipe) -> Polls:
    """In order of date, so that the order of the file's rows changes nothing."""
    pollster, date, group = sheet.require(recipe.columns.pollster, recipe.columns.date, recipe.columns.group)
    poll, size = (reading.optional_column(sheet, recipe, role) for role in ("poll", "sample_size"))
    rows = pd.DataFrame(
        {"pollster": reading.labels(sheet, pollster), "date": sheet.dates(date), "group": reading.labels(sheet, group)}
    )
    rows["poll"] = sheet.text(poll) if poll else rows.pollster + " " + rows.date.astype(str)
    figures = reading.counts(sheet, parties, whole=size is None)
    sizes = sheet.numbers(size, whole=True, low=1, high=MAX_RESPONDENTS).to_numpy() if size else None
    sheet.raise_problems()

    reading.refuse_repeats(sheet, rows[["poll", "group"]], "poll and voter group")
    for row in sheet.rows[figures.sum(axis=1) == 0]:
        sheet.complain(row, None, "has no respondents")
    sheet.raise_problems()
    respondents = _respondents(sheet, rows, figures, sizes)
    if respondents.sum() > MAX_RESPONDENTS:
        raise InputError(f"{sheet.source}: past the limit of {MAX_RESPONDENTS:,.0f} respondents")
    return Polls(rows, respondents).take(np.lexsort((rows.group, rows.poll, rows.date)))


def select(polls: Polls, recipe: Recipe) -> tuple[Polls, list[str]]:
    """The polls that the recipe keeps, and a note of those that each setting left out."""
    rows = polls.rows
    rules = {"exclude": ~_among(rows.pollster, recipe.exclude, "exclude")}
    if recipe.keep_polls:
        rules["keep_polls"] = _among(rows.poll, recipe.keep_polls, "keep_polls")
    if recipe.as_of:
        rules["as_of"] = (rows.date <= pd.Timestamp(recipe.as_of)).to_numpy()
    notes = [
        f"{setting} leaves out {rows.poll[~kept].nunique()} of {rows.poll.nunique()} polls."
        for setting, kept in rules.items()
        if not kept.all()
    ]
    kept = np.logical_and.reduce(list(rules.values()))
    if not kept.any():
        raise InputError(f"No poll is left: {' '.join(notes)} To sample the prior alone, set use_polls = false")
    return polls.take(np.flatnonzero(kept)), notes


def discounted(polls: Polls, discount: float) -> Polls:
    """Whole counts, each divided by 1 + `discount` for every day between its poll and the latest.

    The model depends only on each group's totals. Rounding running totals keeps those right, where rounding each
    poll would wipe out the small parties in old polls.
    """
    age = (polls.rows.date.max() - polls.rows.date).dt.days.to_numpy()
    weighted = polls.respondents * (1.0 + discount) ** -age[:, None]
    whole = np.empty_like(weighted)
    for rows in polls.rows.groupby("group").indices.values():
        whole[rows] = np.diff(weighted[rows].cumsum(axis=0).round(), axis=0, prepend=0)
    return Polls(polls.rows, whole).take(np.flatnonzero(whole.any(axis=1)))


def _respondents(sheet: Sheet, rows: pd.DataFrame, figures: Array, sizes: Array | None) -> Array:
    totals = figures.sum(axis=1, keepdims=True)
    if sizes is None:
        if reading.are_percentages(figures):
            raise InputError(
                f"{sheet.source}: rows sum to 100 or near it, like percentages. Give numbers of respondents, or add a "
                "sample_size column with the number behind each row"
            )
        return figures
    by_poll = pd.Series(sizes, rows.index).groupby(rows.poll)
    if by_poll.size().max() > 1 and by_poll.nunique().max() == 1:
        raise InputError(f"{sheet.source}: sample sizes must be each voter group's own, not the whole poll's")
    are_shares = totals.max() <= 105
    return figures / totals * sizes[:, None] if are_shares else figures


def _among(values: pd.Series, chosen: Sequence[str], setting: str) -> np.ndarray:
    for label in chosen:
        reading.position(label, list(values.unique()), setting)
    return among(values, chosen).to_numpy()
