"""Drafting a commented study for a user's own polls."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from harness.errors import InputError
from harness.inputs.polls.guess import guess_recipe
from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.subject import build
from harness.inputs.sheets import fold, read_sheet
from harness.study import Study, validated

# Each setting, an example to show if it is not set, and what it does.
_SETTINGS = {
    "polls": ("", "The file, from this study's folder."),
    "start": ("2022-05-21", "The first day; by default, that of the first poll or anchor."),
    "end": ("2025-05-03", "Leave out polls dated later."),
    "as_of": ("2024-01-01", "Use only what had been published by this day."),
    "discontinuity": ("[2023-06-01]", "Days on which opinion may jump, such as a change of leader."),
    "elections": ('"elections.csv"', "Results: a date column, and a column for each party."),
    "anchor": ("[2022-05-21]", "Elections that fix the level. With none, the pollsters are right on average."),
    "common_error": ("1.5", "The sd, in points, of an error that all the pollsters share."),
    "design_effect": ("1.5", "Divides every sample size."),
    "sample_size": ('{ default = 1000, cap = 3000, fixed = { "A firm" = 1000 } }', "Supply, cap or fix sample sizes."),
    "where": ('{ scope = "national" }', "Keep only the rows with these values."),
    "exclude": ('["A firm"]', "Pollsters to leave out."),
    "rename": ('{ "Old name" = "New name" }', "Pollsters that go by two names."),
    "split": ('{ "A firm" = 2023-07-01 }', "A pollster that changed its method gets a new house effect from that day."),
    "remainder": ('"Other"', "The party that takes in the small ones. With no columns, it is what is left of 100."),
    "optional": ('["A party"]', "Parties that some polls do not report, and count in the remainder."),
    "undecided": ('"Undecided"', "The column of undecided voters, who are taken out."),
    "bad_rows": ('"skip"', "Leave out and list the rows that have problems, instead of stopping."),
}
_TABLES = {
    "columns": "Which column holds what.",
    "parties": "Each party's name, and its column or a list of columns to add up.",
}


def draft_study(polls: Path, out: Path, settings: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The text of a study to be saved as `out`, and what it took for what. `settings` are as for `--set`."""
    fields = {"name": out.stem, "source": out, "model": "tracker", "monitor": ("walk", "houseEffect"), "kind": "polls"}
    study = validated(Study, fields | {"title": polls.stem}, str(out)).with_settings(settings)
    given = study.recipe | {"polls": _from_folder_of(out, polls)}
    if isinstance(given.get("elections"), str):
        given["elections"] = _from_folder_of(out, Path(given["elections"]))

    so_far = _without_parties(given)
    sheet = read_sheet(polls, worksheet=so_far.worksheet, decimal=so_far.decimal, date_order=so_far.date_order)
    guess = guess_recipe(sheet, so_far)
    guessed, took = guess.settings, guess.said
    for key, value in given.items():
        guessed[key] = guessed[key] | value if isinstance(guessed.get(key), dict) and isinstance(value, dict) else value
    text = _render(study, guessed)

    recipe = validated(Recipe, tomllib.loads(text)["recipe"], "--set")
    used = [*dict(recipe.columns).values(), *recipe.where, *recipe.undecided, *sum(recipe.parties.values(), ())]
    if unused := [name for name in sheet.columns if fold(name) not in {fold(column or "") for column in used}]:
        took.append(f"not used: {', '.join(unused)}")
    try:
        build(recipe.model_copy(update={"polls": polls.absolute()}), study)
    except InputError as error:
        took.append(f"The study will not run until this is settled:\n{error}")
    return text, took


def _without_parties(given: dict[str, Any]) -> Recipe:
    """The user's settings, checked as far as they can be before the parties are known."""
    early = (
        "polls",
        "worksheet",
        "decimal",
        "date_order",
        "columns",
        "where",
        "exclude",
        "checks",
        "start",
        "end",
        "as_of",
    )
    recipe = validated(
        Recipe, {key: given[key] for key in early if key in given} | {"parties": {"a": "a", "b": "b"}}, "--set"
    )
    return recipe.model_copy(update={"parties": given.get("parties", {})})


def _from_folder_of(out: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), out.resolve().parent)).as_posix()


def _render(study: Study, recipe: dict[str, Any]) -> str:
    top = study.model_dump(mode="json", exclude_defaults=True, exclude={"name", "source", "recipe"})
    lines = [*(_assignment(key, value) for key, value in top.items()), "", "[recipe]"]
    for key, (example, meaning) in _SETTINGS.items():
        lines += [f"# {meaning}", _assignment(key, recipe[key]) if key in recipe else f"# {key} = {example}", ""]
    lines += [_assignment(key, value) for key, value in recipe.items() if key not in _SETTINGS | _TABLES]
    for key, meaning in _TABLES.items():
        lines += ["", f"# {meaning}", f"[recipe.{key}]", *(_assignment(*entry) for entry in recipe[key].items())]
    if "flows" not in recipe:
        flows = {party: {0: 100, 1: 0}.get(place, 50) for place, party in enumerate(recipe["parties"])}
        lines += ["", "# For two-party preferred: the per cent of each party's votes that reaches the one marked 100."]
        lines += ["# [recipe.flows]", f"# {_assignment('assumed', flows)}"]
    return "\n".join(lines).replace("\n\n\n", "\n\n") + "\n"


def _assignment(key: str, value: Any) -> str:
    return f"{tomlkit.key(key).as_string()} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_assignment(*entry) for entry in value.items()) + " }"
    return (
        "[" + ", ".join(map(_value, value)) + "]"
        if isinstance(value, list | tuple)
        else tomlkit.item(value).as_string()
    )
