"""Slips that leave every cell readable: a wrong year, a poll entered twice, a share far from its neighbours'."""

import numpy as np
import pandas as pd

from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.shares import Figures
from harness.inputs.sheets import Sheet

NEIGHBOURS = 11  # polls, centred on the one that is judged
LEAST_NONZERO = 0.03  # a party that polls this much does not round to 0
MOST_STRAYS = 2  # more polls than this beyond a gap are a period of their own


def check_fieldwork(polls: pd.DataFrame, sheet: Sheet, columns: dict[str, str], recipe: Recipe) -> None:
    days = (polls.end - polls.start).dt.days
    for row in polls.index[days < 0]:
        sheet.complain(row, columns["end"], f"fieldwork ends before it starts, on {polls.start[row]:%Y-%m-%d}")
    for row in polls.index[days >= recipe.checks.fieldwork_days]:
        problem = f"fieldwork lasts {days[row] + 1:.0f} days (checks.fieldwork_days); is a year or month wrong?"
        sheet.complain(row, columns["end"], problem)
    for row in polls.index[polls.published < polls.end]:
        sheet.complain(row, columns["published"], f"is before the end of fieldwork, on {polls.end[row]:%Y-%m-%d}")


def stray_dates(ends: pd.Series, limit: int) -> pd.Series:
    """The polls whose year looks wrong, each with the date that it should be near. `ends` is in the file's order."""
    days = (ends.dropna() - pd.Timestamp(0)).dt.days
    ordered = days.sort_values()
    period = (ordered.diff() > limit).cumsum()
    sizes = period.map(period.value_counts())
    crowd = ordered[sizes > MOST_STRAYS]
    near = {}
    if len(crowd) >= 0.75 * len(days):
        near = {
            row: crowd.clip(upper=day).max() if day > crowd.min() else crowd.min()
            for row, day in ordered[sizes <= MOST_STRAYS].items()
        }
    if _in_date_order(days):
        above, below = days.shift(1), days.shift(-1)
        lone = ((days - above).abs() > limit) & ((days - below).abs() > limit) & ((above - below).abs() < limit / 3)
        near |= above[lone].to_dict()
    return pd.to_datetime(pd.Series(near, dtype=float), unit="D")


def _in_date_order(days: pd.Series) -> bool:
    steps = np.sign(days.diff().dropna())
    return len(steps) >= 10 and max((steps >= 0).mean(), (steps <= 0).mean()) >= 0.8


def check_duplicates(polls: pd.DataFrame, shares: pd.DataFrame, sheet: Sheet, column: str) -> None:
    """One pollster's same figures within a day, or different figures from the same fieldwork."""
    polls = polls.assign(figures=[str(row) for row in shares.round(6).to_numpy().tolist()])
    polls = polls.sort_values(["end", "start"], kind="stable").assign(row=lambda frame: frame.index)
    previous = polls.groupby(["pollster", "figures", "reported_size"], dropna=False)[["end", "row"]].shift()
    repeats = (polls.end - previous.end).dt.days <= 1
    for row in polls.index[repeats]:
        sheet.complain(row, column, f"repeats the poll in row {previous.row[row]:.0f} (checks.duplicates)")
    rest = polls[~repeats]
    fieldwork = ["pollster", "start", "end"]
    for _, rivals in rest[rest.duplicated(fieldwork, keep=False)].groupby(fieldwork):
        for row in rivals.index:
            other = rivals.index[int(row == rivals.index[0])]
            sheet.complain(row, column, f"same pollster and dates as row {other}, other figures (checks.duplicates)")


def check_against_neighbours(shares: pd.DataFrame, figures: Figures, recipe: Recipe) -> None:
    """`shares` is in date order."""
    usual = shares.rolling(NEIGHBOURS, center=True, min_periods=3).median()
    for party, labels in recipe.parties.items():
        zero = (shares[party] == 0) & (usual[party] >= LEAST_NONZERO) & recipe.checks.zeros & bool(labels)
        far = 100 * (shares[party] - usual[party]).abs() > recipe.checks.jump
        for poll in shares.index[zero | far]:
            problem = (
                f"{party} has {100 * shares[party][poll]:.3g} where nearby polls have {100 * usual[party][poll]:.3g}"
            )
            hint = (
                "(checks.zeros); if 0 means unreported, set zero_is_missing = true" if zero[poll] else "(checks.jump)"
            )
            figures.complain(poll, labels[0] if labels else None, f"{problem} {hint}")
