"""The arrays that poll models take, and whether they suit a given model."""

import numpy as np
import pandas as pd

from harness.arrays import Array, Data
from harness.bugs.syntax import (
    Call,
    Model,
    Number,
    Stochastic,
    Variable,
    defined_names,
    relations,
    used_variables,
    variable_names,
)
from harness.errors import InputError
from harness.inputs.polls.reading import Polls
from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.timeline import Timeline

ANCHOR_VOTES = 10_000_000  # enough to hold a share to within 0.02 points
LEAST_TYPICAL = 0.01  # keeps the steps of a party that polls 0 finite
_ALL_BUT_THE_FIRST_HOUSE = Call(":", (Number(2), Variable("HOUSECOUNT")))


def model_data(polls: Polls, timeline: Timeline, recipe: Recipe, model: Model) -> Data:
    counts, pollsters, reports = polls.counts, polls.pollsters, polls.reports
    typical = polls.shares.mean().fillna(0).clip(lower=LEAST_TYPICAL)
    typical /= typical.sum()
    data = {
        "NUMPOLLS": len(polls),
        "PARTIES": len(recipe.parties),
        "HOUSECOUNT": len(pollsters),
        "PERIOD": len(timeline.days),
        "pollDay": np.add(timeline.positions(polls.about.date), 1),
        "house": pollsters.get_indexer(pd.Index(polls.about.pollster)) + 1,
        "primaryVotes": counts,
        "n": counts.sum(axis=1),
        "preference_flows": flow_vector(next(iter(recipe.flows.values()), {}), recipe),
        "flow_sd": flow_vector(recipe.flow_sd, recipe),
        "reported": polls.shares.notna(),
        "isRemainder": [party == recipe.remainder for party in recipe.parties],
        "isDiscontinuity": timeline.days.isin(timeline.discontinuities),
        "typical": typical,
        "AXES": len(typical) - 1,
        "axes": _axes(typical.to_numpy()),
        "centring": reports / reports.sum().clip(lower=1) * timeline.anchors.empty,
        "common_error": recipe.common_error / 100,
        **_anchor_data(timeline, model),
    }
    if len(timeline.discontinuities) == 1:
        data["discontinuity"] = timeline.positions(timeline.discontinuities)[0] + 1
    if problems := _mismatches(polls, timeline, recipe, model):
        lines = [f"{model.source} {problem}." for problem in problems]
        raise InputError("\n".join([*lines, 'The shipped model "tracker" has no such limit.']))
    own = defined_names(model) - {"primaryVotes", "anchorVotes", "walk"}
    return {name: np.asarray(value, dtype=float) for name, value in data.items() if name not in own}


def flow_vector(percentages: dict[str, float], recipe: Recipe) -> Array:
    return np.round([percentages.get(party, 0) / 100 for party in recipe.parties], 12)


def _axes(typical: Array) -> Array:
    """Axis j sets party j against the parties after it. Weighted by `typical`, the axes are orthonormal."""
    onward = np.cumsum(typical[::-1])[::-1]
    contrasts = np.tril(np.ones((len(typical), len(typical) - 1)), -1) * -typical[:-1]
    np.fill_diagonal(contrasts, onward[1:])
    return contrasts / np.sqrt(typical[:-1] * onward[:-1] * onward[1:])


def _anchor_data(timeline: Timeline, model: Model) -> dict[str, object]:
    """A result is observed as `anchorVotes` if the model has them, and otherwise as that day's row of `walk`."""
    days, shares = timeline.positions(timeline.anchors.index), timeline.anchors.to_numpy()
    if "anchorVotes" in variable_names(model):
        # JAGS takes no empty array, so with no anchor there is one row that no loop reaches.
        votes = np.round(shares * ANCHOR_VOTES) if days else np.zeros((1, shares.shape[1]))
        return {
            "ANCHORS": len(days),
            "anchorDay": np.add(days or [0], 1),
            "anchorVotes": votes,
            "anchorN": votes.sum(1),
        }
    walk = np.full((len(timeline.days), shares.shape[1]), np.nan)
    walk[days] = shares
    return {"walk": walk} if days else {}


def _mismatches(polls: Polls, timeline: Timeline, recipe: Recipe, model: Model) -> list[str]:
    """Where the model needs what the recipe lacks, or would pass over what the recipe asks for."""
    used = variable_names(model)
    needed = used - defined_names(model)
    drawn = {relation.target.name for relation, _ in relations(model.body) if isinstance(relation, Stochastic)}
    breaks, span = len(timeline.discontinuities), f"{timeline.days[0]:%Y-%m-%d} to {timeline.days[-1]:%Y-%m-%d}"
    sums_other_houses = any(_ALL_BUT_THE_FIRST_HOUSE in variable.indices for variable in used_variables(model))
    faults = {
        f"needs exactly one `discontinuity` within the days fitted ({span}), and the recipe has {breaks}": (
            "discontinuity" in needed and breaks != 1
        ),
        f"sums over the other pollsters' house effects, and {polls.about.pollster.iloc[0]} is the only pollster": (
            sums_other_houses and polls.about.pollster.nunique() == 1
        ),
        "needs preference `flows`, and the recipe has none": (
            "preference_flows" in needed and "flow_sd" not in used and not recipe.flows
        ),
        "cannot take an `anchor`: it has no `anchorVotes`, and does not draw `walk` from a distribution": (
            len(timeline.anchors) > 0 and not drawn & {"walk", "anchorVotes"}
        ),
        "does not use `reported`, so it would read an `optional` party that a poll omits as 0": (
            "reported" not in used and polls.shares.isna().any(axis=None)
        ),
        "does not use `common_error`": "common_error" not in used and recipe.common_error > 0,
        "does not use `flow_sd`": "flow_sd" not in used and any(recipe.flow_sd.values()),
    }
    return [fault for fault, found in faults.items() if found]
