"""Reading a poll file by a recipe. Whatever is left out or filled in gets a note."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.inputs.polls import mistakes
from harness.inputs.polls.pollsters import listed, name_pollsters
from harness.inputs.polls.recipe import MAX_POLLS, MAX_SAMPLE, MIN_SAMPLE, Columns, Recipe
from harness.inputs.polls.shares import decided_shares, long_figures, wide_figures
from harness.inputs.sheets import Sheet, among, fold, read_sheet

USUAL_NAMES = {
    "pollster": "pollster, firm, polling firm, house, polling house, polling organisation, polling organization, "
    "company, institute, agency, organisation, organization, brand, polling company",
    "start": "start date, start, fieldwork start, fielding start, field start, poll start date, date start, "
    "start of fieldwork, begin, begin date, from, date from, first day",
    "end": "end date, end, fieldwork end, fielding end, field end, poll end date, date end, end of fieldwork, to, "
    "date to, last day, fieldwork, fieldwork dates, fieldwork date, dates conducted, dates, date, poll date, mid date",
    "published": "published, publication date, date published, published date, release date, released",
    "sample_size": "sample size, sample, n, size, respondents, sample n, number of observations",
}
SOLE_POLLSTER = "All polls"
_ADVICE = 'Mend these rows, or change the setting named, or set bad_rows = "skip" to leave them out.'


@dataclass(frozen=True)
class Polls:
    """Polls in date order, indexed by their row in the file."""

    source: str
    about: pd.DataFrame  # pollster, date, size (effective)
    shares: pd.DataFrame  # by party, summing to 1; NaN where a party was not reported

    def __len__(self) -> int:
        return len(self.about)

    def keep(self, wanted: pd.Series) -> "Polls":
        return Polls(self.source, self.about[wanted], self.shares[wanted])

    def comparable_shares(self, remainder: str | None) -> pd.DataFrame:
        """Without the remainder of a poll that omits a party, where it means something else."""
        shares = self.shares.copy()
        if remainder:
            shares.loc[shares.isna().any(axis=1), remainder] = np.nan
        return shares

    @property
    def pollsters(self) -> pd.Index:
        return pd.Index(sorted(self.about.pollster.unique(), key=fold), name="pollster")

    @property
    def reports(self) -> pd.DataFrame:
        """Whether each pollster ever reports each party."""
        return self.shares.notna().groupby(self.about.pollster).any().loc[self.pollsters]

    @property
    def counts(self) -> np.ndarray:
        return np.round(self.shares.fillna(0).to_numpy() * self.about[["size"]].to_numpy())


def read_polls(source: Path | pd.DataFrame, recipe: Recipe) -> tuple[Polls, Polls, list[str]]:
    """The polls to fit; those that `as_of` hides, if they are to be scored; and notes."""
    sheet = read_sheet(source, worksheet=recipe.worksheet, decimal=recipe.decimal, date_order=recipe.date_order)
    columns = find_columns(sheet, recipe.columns)
    sheet, notes = _filtered(sheet, recipe)
    rows, naming_notes = _identified(sheet, columns, recipe)
    notes += naming_notes
    polls = rows[rows.index == rows.poll]
    seen, later = _in_window(polls, sheet, columns, recipe, notes)
    if seen.sum() > MAX_POLLS:
        raise InputError(f"{sheet.source}: {seen.sum():,} polls are past the limit of {MAX_POLLS:,}; set `start`")

    # Each group is judged by itself, so that later polls have no say in which are fitted.
    fitted = _measured(rows[rows.poll.isin(polls.index[seen])], sheet, columns, recipe, notes)
    hidden = _measured(rows[rows.poll.isin(polls.index[later])], sheet, columns, recipe, []) if later.any() else None
    if recipe.bad_rows == "stop":
        sheet.raise_problems(_ADVICE)
    notes += [f"Skipped {line.removeprefix(f'{sheet.source}: ')}" for line in sheet.problem_lines()]
    bad = rows.poll.reindex([row for row, _ in sheet.problems])
    fitted = fitted.keep(~fitted.about.index.to_series().isin(bad))
    hidden = hidden or fitted.keep(pd.Series(False, fitted.about.index))
    if not len(fitted):
        raise InputError("\n".join([f"{sheet.source}: no polls are left to fit.", *notes]))
    return fitted, hidden.keep(~hidden.about.index.to_series().isin(bad)), notes


def find_columns(sheet: Sheet, given: Columns) -> dict[str, str]:
    """The header for each role, or "" if there is none."""
    sheet.require(*[name for name in dict(given).values() if name])
    found = {
        role: sheet.find(*USUAL_NAMES[role].split(", ")) if name is None else name and sheet.find(name)
        for role, name in dict(given).items()
    }
    if not found["end"] and given.end is None:
        found["end"] = found["published"]
    return {role: name or "" for role, name in found.items()}


def _filtered(sheet: Sheet, recipe: Recipe) -> tuple[Sheet, list[str]]:
    notes = []
    for column, wanted in recipe.where.items():
        written = sheet.keep(sheet.cells).text(column, required=False)
        if absent := [value for value in wanted if not among(written, [value]).any()]:
            raise InputError(f"where: {sheet.source} has no {absent[0]!r} in column {column}, only {listed(written)}")
        kept = sheet.rows[among(written, wanted)[sheet.rows]]
        notes += _note(len(sheet.rows) - len(kept), "row", f"left out: {column} is not {' or '.join(wanted)}")
        sheet = sheet.keep(kept)
    if sheet.rows.empty:
        raise InputError(f"where: no row of {sheet.source} meets every condition")
    return sheet, notes


def _identified(sheet: Sheet, columns: dict[str, str], recipe: Recipe) -> tuple[pd.DataFrame, list[str]]:
    """Each row's dates and pollster, and its `poll`: the first of the rows that hold one poll."""
    known = ", ".join(sheet.columns)
    if not columns["end"]:
        raise InputError(f"{sheet.source}: set columns.end to the column of dates, one of {known}")
    if not columns["pollster"] and recipe.columns.pollster is None:
        raise InputError(f'{sheet.source}: set columns.pollster to one of {known}; or to "" if there is one pollster')
    end = sheet.dates(columns["end"], required=False, of_range="last")
    start = sheet.dates(columns["start"] or columns["end"], required=False, of_range="first")
    published = sheet.dates(columns["published"], required=False) if columns["published"] else end.where(end.isna())
    middle = start + pd.to_timedelta((end - start).dt.days // 2, unit="D")
    date = {"start": start, "middle": middle, "end": end}[recipe.dated_at].fillna(end).fillna(start)
    written = (
        sheet.text(columns["pollster"], required=False) if columns["pollster"] else pd.Series(SOLE_POLLSTER, sheet.rows)
    )
    rows, notes = name_pollsters(written, date, recipe, sheet.source)
    rows = rows.assign(start=start, end=end, published=published, date=date, poll=sheet.rows)
    if columns["party"]:
        same_poll = [written.map(fold), start, end]
        repeat = rows.groupby(
            [*same_poll, sheet.text(columns["party"], required=False).map(fold)], dropna=False
        ).cumcount()
        rows["poll"] = rows.poll.groupby([*same_poll, repeat], dropna=False).transform("min")
    excluded = rows[rows.excluded]
    notes += _note(excluded.poll.nunique(), "poll", f"left out by `exclude`: {listed(excluded.pollster)}")
    sheet.problems[:] = [problem for problem in sheet.problems if problem[0] not in excluded.index]
    undated = rows.index[rows.date.isna() & ~rows.excluded]
    for row in undated.difference([row for row, _ in sheet.problems]):
        sheet.complain(row, columns["end"], "has no date; if the row holds totals, units or a note, delete it")
    return rows[~rows.excluded].drop(undated), notes


def _in_window(
    polls: pd.DataFrame, sheet: Sheet, columns: dict[str, str], recipe: Recipe, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    """Which polls are fitted, and which are scored against."""
    start, end, as_of = (pd.Timestamp(day or "NaT") for day in (recipe.start, recipe.end, recipe.as_of))
    early, late = polls.date < start, polls.date > end
    unpublished = (polls.published > as_of) | (polls.published.isna() & (polls.end >= as_of))
    seen = ~(early | late | unpublished)
    later = unpublished & ~early & (polls.date < as_of + pd.Timedelta(days=recipe.score_days)) & recipe.score
    notes += _note(early.sum(), "poll", f"left out: before the start, {recipe.start}")
    notes += _note(late.sum(), "poll", f"left out: after the end, {recipe.end}")
    notes += _note((unpublished & ~early & ~late).sum(), "poll", f"left out: not yet published on {recipe.as_of}")
    if columns["published"] and recipe.as_of:
        undated = polls.published.isna() & seen
        notes += _note(undated.sum(), "poll", "with no publication date taken as published the day after fieldwork")

    def inside(days: pd.Series) -> pd.Series:
        return ~((days < start) | (days > end) | (days >= as_of))

    # A wrong year can carry a poll out of the window, so what counts is where it seems to belong.
    mistakes.check_fieldwork(polls[seen | later | inside(polls.start) | inside(polls.end)], sheet, columns, recipe)
    strays = mistakes.stray_dates(polls.end, recipe.checks.stray_days)
    for row, near in zip(strays.index, strays, strict=True):
        if seen[row] or inside(strays)[row]:
            problem = f"{polls.end[row]:%Y-%m-%d} is far from the polls around it ({near:%Y-%m-%d})"
            sheet.complain(row, columns["end"], f"{problem}; is the year wrong? (checks.stray_days)")
    if not seen.any():
        sheet.raise_problems()
        raise InputError("\n".join([f"{sheet.source}: no polls are left to fit.", *notes]))
    return seen, later


def _measured(rows: pd.DataFrame, sheet: Sheet, columns: dict[str, str], recipe: Recipe, notes: list[str]) -> Polls:
    sheet = sheet.keep(rows.index)
    for role in ("start", "end"):
        if columns[role]:
            sheet.dates(columns[role], of_range="last")  # here, unlike outside the window, a date is required
    if columns["pollster"]:
        sheet.text(columns["pollster"])
    figures = long_figures(sheet, rows.poll, recipe) if columns["party"] else wide_figures(sheet, recipe)
    shares, decided, total = decided_shares(figures, recipe)
    polls = _with_sizes(rows, sheet, columns["sample_size"], recipe, notes).loc[shares.index]
    polls["size"] *= decided / recipe.design_effect
    keys = pd.concat([polls[["date", "pollster", "end", "size"]], shares], axis=1, ignore_index=True)
    order = keys.sort_values(list(keys.columns)).index
    polls, shares = polls.loc[order], shares.loc[order]

    if recipe.checks.duplicates:
        mistakes.check_duplicates(polls, shares, sheet, columns["end"])
    mistakes.check_against_neighbours(shares, figures, recipe)
    off = total[(total - 100).abs() > 1e-6]
    notes += _note(len(off), "poll", f"rescaled to 100 from totals of {off.min():.4g} to {off.max():.4g}")
    notes += _note((decided < 1).sum(), "poll", "reduced to decided voters, in shares and sample size")
    for party in recipe.optional:
        notes += _note(shares[party].isna().sum(), "poll", f"without {party}, taken to count it in {recipe.remainder}")
    return Polls(sheet.source, polls[["pollster", "date", "size"]], shares)


def _with_sizes(rows: pd.DataFrame, sheet: Sheet, column: str, recipe: Recipe, notes: list[str]) -> pd.DataFrame:
    """One row for each poll, with its `reported_size` and the `size` that the recipe gives it."""
    rules = recipe.sample_size
    fixed = pd.Series(np.nan, rows.index)
    for names in (rows.firm, rows.pollster):
        for name, size in rules.fixed.items():
            fixed[among(names, [name])] = size
    written = pd.Series(np.nan, rows.index)
    before = len(sheet.problems)
    if column:
        written = sheet.numbers(column, required=False, whole=True, low=MIN_SAMPLE, high=MAX_SAMPLE)
    elif rules.default is None and fixed.isna().any():
        raise InputError(f"{sheet.source}: no sample sizes; set columns.sample_size, or sample_size.default = 1000")
    unreadable = rows.poll[[row for row, _ in sheet.problems[before:]]]
    reported = written.groupby(rows.poll).first()
    for row in rows.index[written.notna() & (written != rows.poll.map(reported))]:
        sheet.complain(row, column, f"differs from the rest of the poll that starts in row {rows.poll[row]}")

    polls, fixed = rows.loc[reported.index], fixed[reported.index]
    sizes = fixed.fillna(reported.clip(upper=rules.cap))
    for name, group in fixed.dropna().groupby(polls.pollster):
        notes += _note(len(group), "poll", f"by {name} counted as {group.iloc[0]:,.0f} voters each")
    if rules.cap:
        notes += _note((fixed.isna() & (reported > rules.cap)).sum(), "poll", f"capped at {rules.cap:,} voters")
    if rules.default:
        default = min(rules.default, rules.cap or rules.default)
        notes += _note(sizes.isna().sum(), "poll", f"with no sample size counted as {default:,} voters each")
        sizes = sizes.fillna(default)
    for row in sizes.index[sizes.isna()].difference(unreadable.tolist()):
        sheet.complain(row, column, "has no value; sample_size.default supplies one")
    return polls.assign(reported_size=reported, size=sizes)


def _note(count: int, noun: str, what: str) -> list[str]:
    return [f"{count:,} {noun}{'s' * int(count != 1)} {what}."] if count else []
