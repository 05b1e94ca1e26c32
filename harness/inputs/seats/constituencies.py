"""The seat table: last election's votes and each voter group's size, seat by seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.errors import InputError
from harness.inputs.seats import reading
from harness.inputs.seats.projection import Codes, Contest
from harness.inputs.seats.recipe import Recipe
from harness.inputs.sheets import Sheet, fold

ROUNDING = 0.02  # how far from 1 the groups of a seat may sum


@dataclass(frozen=True)
class Seats:
    names: pd.Index
    region: pd.Categorical
    nation: pd.Categorical
    votes: Array  # (seat, party)
    mix: Array  # (seat, group)
    holder: Codes
    result: Codes | None  # the winners of the election being forecast, once known
    notes: tuple[str, ...]

    @property
    def shares(self) -> Array:
        return self.votes / self.votes.sum(axis=1, keepdims=True)

    @property
    def national(self) -> Array:
        return self.votes.sum(axis=0) / self.votes.sum()

    @property
    def majority(self) -> Array:
        """The holder's lead over the next party, as a part of all votes."""
        held = np.arange(self.votes.shape[1]) == self.holder[:, None]
        return self.shares[held] - np.where(held, 0, self.shares).max(axis=1)


def read_seats(sheet: Sheet, parties: Sequence[str], groups: Sequence[str], recipe: Recipe) -> Seats:
    region, nation, holder, result = (
        reading.optional_column(sheet, recipe, role) for role in ("region", "nation", "holder", "result")
    )
    names = sheet.text(recipe.columns.name)
    reading.refuse_repeats(sheet, names.map(fold).to_frame(), "name")
    nations = reading.labels(sheet, nation) if nation else ["All"] * len(names)
    regions = reading.labels(sheet, region) if region else nations
    written = reading.votes_or_percentages(sheet, parties)
    votes = np.nan_to_num(written)
    holders = reading.party_codes(sheet, holder, parties) if holder else votes.argmax(axis=1)
    results = reading.party_codes(sheet, result, parties) if result else None
    mix = _group_mix(sheet, groups)
    sheet.raise_problems()
    _check_votes(sheet, votes, holders, parties, recipe)

    unused = reading.spare_columns(sheet, recipe, [*parties, *groups])
    if not holder and (figures := [column for column in unused if reading.holds_figures(sheet, column)]):
        raise InputError(  # one of them may have won seats, and nothing here would show it
            f"{sheet.source}: the polls have no column for {', '.join(figures)}. List any that is no party in "
            "`ignore`, or add a column `holder` with each seat's party"
        )
    file, notes = Path(sheet.source).name, []
    if blanks := [f"{party} {n}" for party, n in zip(parties, np.isnan(written).sum(axis=0), strict=True) if n]:
        notes.append(f"{file}: empty vote cells are read as no candidate ({', '.join(blanks)}).")
    if unused:
        notes.append(f"{file}: columns not used: {', '.join(unused)}.")
    areas = pd.Categorical(regions), pd.Categorical(nations)
    return Seats(pd.Index(names, name="seat"), *areas, votes, mix, holders, results, tuple(notes))


def contest(seats: Seats, parties: Sequence[str], recipe: Recipe) -> Contest:
    holds = np.arange(len(parties)) == seats.holder[:, None]
    eligible = seats.votes > 0
    if recipe.remainder:  # a sum over small parties is no candidate, except where one of them holds the seat
        remainder = reading.position(recipe.remainder, parties, "remainder")
        eligible[:, remainder] &= holds[:, remainder]
    if recipe.speaker_seat:
        seat = reading.position(recipe.speaker_seat, list(seats.names), "speaker_seat")
        rivals = eligible[seat] & ~holds[seat]
        eligible[seat] = rivals if recipe.speaker == "contested" and rivals.any() else holds[seat]
    national = _last_time(seats, seats.votes if recipe.national_share == "pooled" else seats.shares)
    return Contest(seats.shares, national, seats.mix, eligible, seats.nation.codes, recipe.concentration)


def _last_time(seats: Seats, votes: Array) -> Array:
    """What the polls are a change from. Only groups that are regions have last shares of their own in the table."""
    if np.isin(seats.mix, (0, 1)).all():
        by_region = seats.mix @ (seats.mix.T @ votes)
        return by_region / by_region.sum(axis=1, keepdims=True)
    return votes.sum(axis=0) / votes.sum()


def _group_mix(sheet: Sheet, groups: Sequence[str]) -> Array:
    """A group's column has the group's name. One group may have none, and is then the rest of the voters."""
    absent = [group for group in groups if sheet.find(group) is None]
    if len(absent) > 1:
        raise InputError(
            f"{sheet.source}: the polls have the voter groups {', '.join(groups)}. All but one need a column here "
            f"with their share of each seat, but there is none for {', '.join(absent)}"
        )
    given = np.isin(groups, absent, invert=True)
    mix = np.zeros((len(sheet.rows), len(groups)))
    for index in np.flatnonzero(given).tolist():
        mix[:, index] = sheet.numbers(groups[index], low=0, high=100)
    in_per_cent = np.median(np.nansum(mix, axis=1)) > 1 + ROUNDING
    mix /= 100 if in_per_cent else 1
    total = mix.sum(axis=1)
    mix[:, ~given] = np.maximum(0, 1 - total)[:, None]
    for row, part in zip(sheet.rows, total, strict=True):
        if part > 1 + ROUNDING or (part < 1 - ROUNDING and not absent):
            sheet.complain(row, None, f"its voter groups make up {part:.0%} of the seat")
        elif in_per_cent and 0 < part < 0.01:
            sheet.complain(row, None, "gives its voter groups as a proportion, where other rows are in per cent")
    return mix / mix.sum(axis=1, keepdims=True).clip(min=ROUNDING)


def _check_votes(sheet: Sheet, votes: Array, holders: Codes, parties: Sequence[str], recipe: Recipe) -> None:
    totals = votes.sum(axis=0)
    for row, seat, holder in zip(sheet.rows, votes, holders, strict=True):
        leader = int(seat.argmax())
        if not seat[holder]:
            sheet.complain(row, parties[holder], "has no votes for the party that holds the seat")
        elif seat[leader] > seat[holder] and fold(parties[leader]) != fold(recipe.remainder or ""):
            sheet.complain(row, None, f"{parties[holder]} holds the seat, but {parties[leader]} has more votes")
        elif len(votes) > 2 and np.array_equal(2 * seat, totals):
            sheet.complain(row, None, "is the total of the other rows; delete it")
    sheet.raise_problems()
    if not totals.all():
        raise InputError(
            f"{sheet.source}: {parties[int(totals.argmin())]} has no votes in any seat, so there is nothing to "
            "scale by its polls. Give it notional votes, or add it to another party in both tables"
        )
    if reading.are_percentages(votes) and recipe.national_share == "pooled":
        raise InputError(f'{sheet.source}: holds percentages; give votes, or set national_share = "seat_mean"')
