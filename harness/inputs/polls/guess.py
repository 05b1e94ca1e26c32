"""A first recipe for an unfamiliar poll file, from its headers and from what its columns hold."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from harness.errors import InputError
from harness.inputs.polls.pollsters import listed
from harness.inputs.polls.reading import find_columns
from harness.inputs.polls.recipe import MAX_PARTIES, Recipe
from harness.inputs.polls.shares import in_proportions
from harness.inputs.sheets import Sheet, among, fold
from harness.inputs.sheets.cells import date_readings, is_missing, number_readings, range_ends

LONGEST_TERM_DAYS = 1830
USUAL_TERM_DAYS = 1096
USUAL_SAMPLE = 1000
LEAST_SHARE = 3  # per cent: a smaller party joins the remainder
MOST = 0.9

_NOT_A_SHARE = re.compile(
    r"\b(tpp|2pp|2cp|tcp|two party|lead|margin|mo ?e|spread|error|net|swing|change|approv\w*|satisf\w*|ppm|turnout"
    r"|weight|id|year|month|week|days?|wave|seats)\b|^(total|sum|no|number|index)$"
)
_UNDECIDED = re.compile(r"\b(undecided|und|unsure|not sure|dk\w*|don t know|dont know|refused|would not vote|wnv)\b")
_OTHER = re.compile(r"\b(oth|others?|rest|sonstige|autres|otros)\b")
_PLACES = {"scope", "state", "region", "area", "geography", "jurisdiction", "country", "electorate"}
_NATIONAL = {"", "nat", "national", "nationwide", "federal", "all", "gb", "greatbritain", "uk", "unitedkingdom"}
_TWO_SIDES = ({"yes", "no"}, {"approve", "disapprove"}, {"satisfied", "dissatisfied"})
_PADDING = re.compile(r"(?i)\b(primary|total|votes?|share|pct|percent)\b|\(%\)|%")


@dataclass
class Guess:
    settings: dict[str, Any] = field(default_factory=dict)
    said: list[str] = field(default_factory=list)  # what was taken for what

    def take(self, setting: str, value: Any, reason: str) -> None:
        self.settings[setting] = self.settings.get(setting, {}) | value if isinstance(value, dict) else value
        self.said.append(f"{setting}: {reason}")


def guess_recipe(sheet: Sheet, given: Recipe) -> Guess:
    """`given` holds what the user has already said."""
    kinds = {column: _kind(sheet, column) for column in sheet.columns}
    columns = _guess_columns(sheet, kinds, given)
    spare = [column for column in kinds if column not in columns.values()]
    guess = Guess()
    for role, name in columns.items():
        if name or role == "pollster":
            guess.take("columns", {role: name}, f"{role} is {name or 'not given, so all polls count as by one'}")

    polls = _guess_rows(sheet, columns, spare, given, guess)
    sheet = sheet.keep(polls.index)
    if not columns["sample_size"] or sheet.numbers(columns["sample_size"], required=False, whole=True).isna().any():
        guess.take("sample_size", {"default": USUAL_SAMPLE}, f"{USUAL_SAMPLE}, a guess, where the file gives none")
    if columns["party"]:
        figures = _long_figures(sheet, polls, columns, spare, guess)
    else:
        numeric = [column for column in spare if kinds[column] == "number"]
        figures = pd.DataFrame({column: sheet.numbers(column, required=False) for column in numeric}, sheet.rows)
    if not given.parties:
        _guess_parties(figures, sheet.source, given, guess)
    return guess


def _guess_rows(sheet: Sheet, columns: dict[str, str], spare: list[str], given: Recipe, guess: Guess) -> pd.DataFrame:
    """The pollster and last day of each row that is a poll of one electorate in one term."""
    polls = pd.DataFrame({"end": sheet.dates(columns["end"], required=False, of_range="last")})
    polls["pollster"] = sheet.text(columns["pollster"], required=False) if columns["pollster"] else ""
    if results := sorted({name for name in polls.pollster if re.search(r"\belection( results?)?$", name.casefold())}):
        guess.take("exclude", results, f"{listed(results)}, which is no pollster")
    polls = polls[~among(polls.pollster, [*results, *given.exclude]) & polls.end.notna()]
    for column, wanted in given.where.items():
        polls = polls[among(sheet.keep(polls.index).text(column, required=False), wanted)]
    for column in spare:
        places = sheet.keep(polls.index).text(column, required=False)
        if fold(column) in _PLACES and not given.where and places.map(fold).nunique() > 1:
            if not (whole := sorted({name for name in places if fold(name) in _NATIONAL})):
                raise InputError(
                    f"{sheet.source}: has polls of {listed(places)}; choose with --set 'where.{column}=NAME,NAME'"
                )
            if len(whole) < places.nunique():
                reason = f"only rows whose {column} is {' or '.join(map(repr, whole))}, of {listed(places)}"
                guess.take("where", {column: whole if whole[1:] else whole[0]}, reason)
                polls = polls[among(places, whole)]

    polls = polls[~(polls.end > pd.Timestamp(given.end or given.as_of or "NaT"))]
    start = given.start or _recent_start(polls.end)
    if start != given.start:
        guess.take("start", start, f"{start}, three years back, as the file goes back to {polls.end.min().year}")
    polls = polls[~(polls.end < pd.Timestamp(start or "NaT"))]
    if polls.empty:
        sheet.raise_problems()
        raise InputError(f"{sheet.source}: no poll has a date in column {columns['end']} that these settings keep")
    return polls


def _kind(sheet: Sheet, column: str) -> str:
    cells = [cell for cell in sheet.raw(column).values() if not is_missing(cell)]
    cells = cells[:: len(cells) // 200 + 1]
    if sum(bool(number_readings(cell)) for cell in cells) > len(cells) / 2:
        return "number"
    return "date" if sum(bool(date_readings(range_ends(cell)[1])) for cell in cells) > len(cells) / 2 else "text"


def _guess_columns(sheet: Sheet, kinds: dict[str, str], given: Recipe) -> dict[str, str]:
    """By their usual names first, and then by their contents."""
    columns = find_columns(sheet, given.columns)

    def spare(kind: str) -> list[str]:
        return [column for column in kinds if kinds[column] == kind and column not in columns.values()]

    def fill(role: str, candidates: list[str]) -> None:
        if candidates and not columns[role] and role not in given.columns.model_fields_set:
            columns[role] = candidates[0]

    if not columns["end"]:
        dated = sorted(spare("date")[:2], key=lambda name: sheet.dates(name, of_range="last").mean())
        fill("end", dated[-1:])
        fill("start", dated[:-1])
    if not columns["end"]:
        raise InputError(f"{sheet.source}: no column of dates; name it with --set columns.end=NAME")
    fill("party", [name for name in spare("text") if fold(name) in ("party", "answer", "candidate", "choice")])
    numeric = [name for name in spare("number") if not _NOT_A_SHARE.search(_words(name))]
    large = [name for name in numeric if sheet.numbers(name, required=False).median() > 100]
    if columns["party"]:
        small = [name for name in numeric if name not in large]
        fill("share", sorted(small, key=lambda name: not re.search("share|pct|percent|vote|value", fold(name))))
        if not columns["share"]:
            raise InputError(f"{sheet.source}: no column of shares; name it with --set columns.share=NAME")
    fill("sample_size", [name for name in numeric if name in large or re.search("sample|respondent", fold(name))])
    repeating = [name for name in spare("text") if 0 < _labels_in(sheet, name) <= max(len(sheet.rows) / 2, 10)]
    fill("pollster", sorted(repeating, key=lambda name: not re.search("poll|firm|house|inst", fold(name))))
    return columns


def _labels_in(sheet: Sheet, column: str) -> int:
    """How many different labels a column has, or 0 if it is often empty."""
    labels = sheet.text(column, required=False)
    return labels.nunique() if (labels != "").mean() >= MOST else 0


def _recent_start(ends: pd.Series) -> date | None:
    """Nothing, unless the bulk of the file spans more than one parliamentary term."""
    dates = ends.sort_values()
    if len(dates) < 10 or (dates.iloc[-3] - dates.iloc[2]).days <= LONGEST_TERM_DAYS:
        return None
    last = dates[dates <= dates.iloc[-3] + pd.Timedelta(days=300)].max()
    return (last - pd.Timedelta(days=USUAL_TERM_DAYS)).date()


def _long_figures(
    sheet: Sheet, polls: pd.DataFrame, columns: dict[str, str], spare: list[str], guess: Guess
) -> pd.DataFrame:
    """One row a poll. If a column tells two questions apart, the one with the most parties is kept."""
    rows = polls.assign(party=sheet.text(columns["party"]), share=sheet.numbers(columns["share"], required=False))
    rows["pollster"] = rows.pollster.map(fold)
    rows["party"] = rows.party.groupby(rows.party.map(fold)).transform("first")
    keys = ["pollster", "end", "party"]
    if rows.duplicated(keys).mean() > 1 - MOST:
        labels = {name: sheet.text(name, required=False) for name in spare if 1 < _labels_in(sheet, name) <= 20}
        repeats = {name: rows.assign(label=label).duplicated([*keys, "label"]).mean() for name, label in labels.items()}
        if repeats and min(repeats.values()) < rows.duplicated(keys).mean() / 2:
            column = min(repeats, key=repeats.__getitem__)
            question = str(rows.party.groupby(labels[column]).nunique().idxmax())
            guess.take("where", {column: question}, f"only rows whose {column} is {question!r}")
            rows = rows[labels[column] == question]
    rows = rows[rows.party != ""].drop_duplicates(keys)
    if rows.party.nunique() > 100:
        raise InputError(f"{sheet.source}: column {columns['party']} has over 100 different parties")
    return rows.pivot(index=["pollster", "end"], columns="party", values="share")[list(rows.party.unique())]


def _guess_parties(figures: pd.DataFrame, source: str, given: Recipe, guess: Guess) -> None:
    likely = _likely_shares(figures)
    figures = figures[likely] * (100 if in_proportions(figures[likely]) else 1)
    undecided = [name for name in likely if _UNDECIDED.search(_words(name)) and figures[name].notna().mean() >= MOST]
    shares = _adding_up(figures[[name for name in likely if not _UNDECIDED.search(_words(name))]], source, given)
    others = [name for name in shares.columns if _OTHER.search(_words(name))]
    named = shares.drop(columns=others)
    coverage, size = (named > 0).mean(), named.mean()
    kept = [
        name
        for name in named.columns
        if size[name] >= LEAST_SHARE and coverage[name] >= 0.5 and (named[name] == 0).mean() < 1 - MOST
    ]
    kept = [name for name in kept if name in size[kept].nlargest(MAX_PARTIES - 1)]
    optional = [name for name in kept if size[name] < 20 and _is_usual(named[name].isna())]
    merged = [name for name in shares.columns if name not in kept]

    totals = shares.sum(axis=1)
    whole = _near_100(totals, given) | _near_100(totals + figures[undecided].sum(axis=1), given)
    complete = not _is_usual(~(whole & (shares[merged].notna().any(axis=1) | (not merged))))
    has_remainder = bool(merged or optional or not complete)
    if not kept or len(kept) + has_remainder < 2:
        raise InputError(f"{source}: no columns of party shares; name each with --set parties.NAME=COLUMN")
    names = _party_names(kept)
    for label, name in names.items():
        guess.take("parties", {name: label}, f"{name} is {label}")
    if has_remainder:
        labels, guess.settings["remainder"] = merged if complete else [], "Other"
        leftover = "what is left of 100 (if that includes undecided voters, name their column in `undecided`)"
        guess.take("parties", {"Other": labels}, f"Other is {' + '.join(labels) or leftover}")
    if optional:
        guess.take("optional", [names[label] for label in optional], f"only some polls report {listed(optional)}")
    if undecided:
        guess.take("undecided", undecided, " + ".join(undecided))


def _likely_shares(figures: pd.DataFrame) -> list[str]:
    """Two sides of a question count only if no parties stand beside them."""
    in_range = [name for name in figures.columns if 0 <= figures[name].median() <= 100]
    likely = [name for name in in_range if not _NOT_A_SHARE.search(_words(name))]
    pairs = [[name for name in in_range if fold(name) in sides] for sides in _TWO_SIDES]
    sides = [name for pair in pairs if len(pair) == 2 for name in pair]
    rest = [name for name in likely if name not in sides]
    parties = [name for name in rest if not _UNDECIDED.search(_words(name)) and not _OTHER.search(_words(name))]
    return rest if len(parties) > 1 else [name for name in in_range if name in sides + rest]


def _adding_up(shares: pd.DataFrame, source: str, given: Recipe) -> pd.DataFrame:
    """All these columns or, if they hold more than one question, the longest run of them that makes 100."""
    if not shares.sum(axis=1).median() > 100 + given.checks.total:
        return shares
    count = len(shares.columns)
    for length in range(min(count - 1, 2 * MAX_PARTIES), 1, -1):
        for first in range(min(count - length + 1, 2 * MAX_PARTIES)):
            if _near_100((run := shares.iloc[:, first : first + length]).sum(axis=1), given).mean() >= MOST:
                return run
    raise InputError(
        f"{source}: {listed(shares.columns)} add up to over 100; name each party with --set parties.NAME=COLUMN"
    )


def _is_usual(happens: pd.Series) -> bool:
    """Too often to be a slip, which the run should report."""
    return bool(happens.sum() > max(1, 0.02 * len(happens)))


def _near_100(totals: pd.Series, given: Recipe) -> pd.Series:
    return (totals - 100).abs() <= given.checks.total


def _party_names(labels: list[str]) -> dict[str, str]:
    """`Coalition.total.primary` is Coalition, unless shortening makes two names alike."""
    short = [" ".join(_PADDING.sub("", re.sub(r"[._]", " ", label)).split()) or label for label in labels]
    short = [name if not name.islower() else name.upper() if len(name) <= 3 else name.title() for name in short]
    return dict(zip(labels, short if len({*short, "Other"}) > len(labels) else labels, strict=True))


def _words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()))
