"""Who took each poll: spellings, renames, exclusions and changes of method."""

import difflib
from collections.abc import Iterable

import pandas as pd

from harness.errors import InputError
from harness.inputs.polls.recipe import MAX_POLLSTERS, Recipe
from harness.inputs.sheets import among, fold, usual_spellings


def name_pollsters(written: pd.Series, dates: pd.Series, recipe: Recipe, source: str) -> tuple[pd.DataFrame, list[str]]:
    """By row: the `firm` after renames, the `pollster` after splits, and whether it is `excluded`; and notes."""
    renames = {fold(old): new for old, new in recipe.rename.items()}
    _require_known("rename", recipe.rename, written, source)
    firms, notes = _one_spelling(written.map({name: renames.get(fold(name), name) for name in written.unique()}))

    _require_known("split", recipe.split, firms, source)
    pollsters = firms.copy()
    for firm, days in recipe.split.items():
        for day in sorted(days):
            pollsters = pollsters.mask(among(firms, [firm]) & (dates >= pd.Timestamp(day)), firms + f" from {day}")

    every_name = pd.concat([written, firms, pollsters])
    _require_known("exclude", recipe.exclude, every_name, source)
    excluded = among(written, recipe.exclude) | among(firms, recipe.exclude) | among(pollsters, recipe.exclude)

    # A shipped study may be run on polls that lack its pollsters, so only a likely misspelling is an error.
    for name in recipe.sample_size.fixed:
        if not among(pd.concat([firms, pollsters]), [name]).any():
            if difflib.get_close_matches(name, every_name.unique(), cutoff=0.8):
                _require_known("sample_size.fixed", [name], firms, source)
            notes.append(f"sample_size.fixed names {name}, which has no polls here.")
    return pd.DataFrame({"firm": firms, "pollster": pollsters, "excluded": excluded}), notes


def _one_spelling(names: pd.Series) -> tuple[pd.Series, list[str]]:
    spelling = usual_spellings(names)
    notes = [f"Read the pollster {name!r} as {kept!r}." for name, kept in spelling.items() if name != kept]
    names = names.map(spelling)
    polls = names.value_counts()
    for name in sorted(polls.index[polls == 1])[:MAX_POLLSTERS]:
        for near in difflib.get_close_matches(name, polls.index[polls > 2][:MAX_POLLSTERS], n=1, cutoff=0.8):
            notes.append(f"The pollster {name!r} appears once. If it is {near!r}, say so in `rename`.")
    return names, notes


def _require_known(setting: str, names: Iterable[str], known: pd.Series, source: str) -> None:
    for name in names:
        if not among(known, [name]).any():
            raise InputError(f"{setting}: {source} has no pollster {name!r}; it has {listed(known)}")


def listed(labels: Iterable[str], most: int = 30) -> str:
    distinct = sorted(set(labels) - {""})
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")
