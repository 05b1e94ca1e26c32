"""Seat forecasts: polls split by voter group, carried to first-past-the-post seats."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from harness.arrays import Array, Data
from harness.errors import InputError
from harness.inputs.seats import priors, reading
from harness.inputs.seats.constituencies import Seats, contest, read_seats
from harness.inputs.seats.election import Election
from harness.inputs.seats.forecast import PROJECTED, Forecast
from harness.inputs.seats.history import read_history
from harness.inputs.seats.recipe import Recipe
from harness.inputs.seats.surveys import Polls, discounted, read_polls, select
from harness.inputs.sheets import Sheet
from harness.study import Study

__all__ = ["Recipe", "build"]


def build(recipe: Recipe, study: Study) -> Forecast:
    poll_sheet, seat_sheet = (reading.open_sheet(source, recipe, study) for source in (recipe.polls, recipe.seats))
    parties = _parties(poll_sheet, seat_sheet, recipe)
    every_poll = read_polls(poll_sheet, parties, recipe)
    groups = _groups(every_poll, seat_sheet, recipe)
    seats = read_seats(seat_sheet, parties, groups, recipe)
    history = None
    if recipe.history:
        history = read_history(reading.open_sheet(recipe.history, recipe, study), parties, recipe)
    selected, notes = select(every_poll, recipe)
    polls = discounted(selected, recipe.discount)
    if recipe.chamber and recipe.chamber < len(seats.names):
        raise InputError(f"chamber: {recipe.chamber} is fewer than the {len(seats.names)} seats of {seat_sheet.source}")

    weights = _group_weights(seats, groups, recipe)
    if history is not None and recipe.prior == "informative":
        prior = priors.informative(history.adjusted.to_numpy(), weights, recipe.prior_variance)
    else:
        prior = priors.vague(len(groups), len(parties), recipe.prior_sd)
    election = Election(
        parties=pd.Index(parties, name="party"),
        groups=pd.Index(groups, name="group"),
        weights=weights,
        seats=seats,
        contest=contest(seats, parties, recipe),
        polled=polls.respondents.sum(axis=0) / polls.respondents.sum() if recipe.use_polls else None,
        history=history,
        prior=prior,
        recipe=recipe,
    )
    if not recipe.use_polls:
        notes = ["No poll is used, so every figure comes from the prior alone."]
    rows = pd.Index(polls.rows.poll + ", " + polls.rows.group, name="poll")
    return Forecast(
        data=_model_data(polls, election),
        dims=dict.fromkeys(("share", "priorShare", "beta"), ("group", "party"))
        | {"alpha": ("party",), PROJECTED: ("party",), "respondents": ("poll", "party")},
        coords={"party": election.parties, "group": election.groups, "poll": rows},
        extras=("share", "priorShare"),
        percentages=("share", "priorShare"),
        projections={PROJECTED: election.contest.numbers},
        notes=(*notes, *seats.notes),
        election=election,
        seed=study.seed,
        sources=[poll_sheet.where(row) for row in polls.rows.index],
        pollsters=sorted(set(polls.rows.pollster)),
    )


def _parties(polls: Sheet, seats: Sheet, recipe: Recipe) -> list[str]:
    """The columns of figures in the polls, as the seat table spells and orders them, with the reference first."""
    polls.require(recipe.columns.pollster, recipe.columns.date, recipe.columns.group)
    polled = [column for column in reading.spare_columns(polls, recipe) if reading.holds_figures(polls, column)]
    if unmatched := [column for column in polled if seats.find(column) is None]:
        raise InputError(
            f"{polls.source}: {', '.join(unmatched)}: no such column in {seats.source}. A party needs its last votes "
            "there; a column that is no party belongs in `ignore`"
        )
    parties = sorted(set(seats.require(*polled)), key=seats.columns.index)
    if not 2 <= len(parties) <= reading.MAX_PARTIES:
        raise InputError(f"{polls.source}: has {len(parties)} party columns, and needs 2 to {reading.MAX_PARTIES}")
    if recipe.reference:
        return _with_first(parties, recipe.reference, "reference")
    largest = np.nansum(reading.votes_or_percentages(seats, parties), axis=0).argmax()
    return _with_first(parties, parties[largest], "reference")


def _groups(polls: Polls, seats: Sheet, recipe: Recipe) -> list[str]:
    """The base group comes first: by default the one that has no column in the seat table."""
    groups = sorted(set(polls.rows.group), key=lambda group: (seats.find(group) is not None, group))
    if len(groups) > reading.MAX_GROUPS:
        raise InputError(f"The polls have {len(groups)} voter groups, past the limit of {reading.MAX_GROUPS}")
    return _with_first(groups, recipe.base_group or groups[0], "base_group")


def _with_first(labels: Sequence[str], first: str, setting: str) -> list[str]:
    index = reading.position(first, labels, setting)
    return [labels[index], *labels[:index], *labels[index + 1 :]]


def _group_weights(seats: Seats, groups: Sequence[str], recipe: Recipe) -> Array:
    if not recipe.group_weights:
        return np.average(seats.mix, axis=0, weights=seats.votes.sum(axis=1))
    weights = np.zeros(len(groups))
    for group, weight in recipe.group_weights.items():
        weights[reading.position(group, groups, "group_weights")] = weight
    if not weights.all():
        raise InputError(f"group_weights: has no weight for {groups[int(weights.argmin())]}")
    return weights / weights.sum()


def _model_data(polls: Polls, election: Election) -> Data:
    """Without polls the counts are missing, so JAGS samples the same text forward."""
    data = {
        "ROWS": len(polls.rows),
        "PARTIES": len(election.parties),
        "GROUPS": len(election.groups),
        "respondents": np.where(election.recipe.use_polls, polls.respondents, np.nan),
        "n": polls.respondents.sum(axis=1),
        "group": election.groups.get_indexer(pd.Index(polls.rows.group)) + 1,
        "priorMean": election.prior.mean,
        "priorSd": election.prior.sd,
    }
    return {name: np.asarray(value, float) for name, value in data.items()}
