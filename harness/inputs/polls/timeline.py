"""The days that a fit covers, and what is known to have happened on them."""

from dataclasses import dataclass

import pandas as pd

from harness.errors import InputError
from harness.inputs.polls.elections import Elections
from harness.inputs.polls.reading import Polls
from harness.inputs.polls.recipe import MAX_DAYS, Recipe


@dataclass(frozen=True)
class Timeline:
    days: pd.DatetimeIndex
    discontinuities: pd.DatetimeIndex
    anchors: pd.DataFrame  # shares by date and party

    def positions(self, dates: pd.Index | pd.Series) -> list[int]:
        return self.days.get_indexer(pd.DatetimeIndex(dates)).tolist()


def make_timeline(polls: Polls, elections: Elections | None, recipe: Recipe) -> tuple[Timeline, list[str]]:
    """It ends at the last poll or anchor that `as_of` sees."""
    known = sorted({day for day in recipe.anchor if recipe.as_of is None or day < recipe.as_of})
    notes = [f"The election of {day} is no anchor: `as_of` hides it." for day in recipe.anchor if day not in known]
    anchors = _results(pd.DatetimeIndex(known), elections) if elections else polls.shares.iloc[:0]
    dates = [*polls.about.date, *anchors.index]
    first, last = pd.Timestamp(recipe.start or min(dates)), max(dates)
    span = f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if (last - first).days >= MAX_DAYS:
        raise InputError(f"{polls.source}: {span} is past the limit of {MAX_DAYS:,} days; set `start` or `end`")
    if first == last:
        raise InputError(f"{polls.source}: every poll is dated {last:%Y-%m-%d}; set `start` to an earlier day")
    asked = pd.DatetimeIndex(sorted(set(recipe.discontinuity)))
    inside = asked[(asked > first) & (asked <= last)]
    notes += [
        f"The discontinuity of {day:%Y-%m-%d} is left out: the fit covers {span}." for day in asked.difference(inside)
    ]
    return Timeline(pd.date_range(first, last, name="date"), inside, anchors), notes


def _results(dates: pd.DatetimeIndex, elections: Elections) -> pd.DataFrame:
    for day in dates:
        if day not in elections.shares.index:
            held = ", ".join(f"{other:%Y-%m-%d}" for other in elections.shares.index)
            raise InputError(f"anchor: {elections.source} has no election on {day:%Y-%m-%d}, only {held}")
        if absent := [party for party, share in elections.shares.loc[day].items() if not share > 0]:
            raise InputError(f"anchor: {elections.source} must give {absent[0]} a share above 0 on {day:%Y-%m-%d}")
    return elections.shares.loc[dates]
