"""Scoring the last day's estimate against what `as_of` hid."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.arrays import Pooled
from harness.blocks import Table
from harness.errors import InputError
from harness.inputs.polls.elections import Elections
from harness.inputs.polls.estimates import day_text, last_day
from harness.inputs.polls.reading import Polls
from harness.inputs.polls.recipe import Recipe

Z_95 = 1.959964


@dataclass(frozen=True)
class Future:
    """What came after `as_of`. No part of it reaches the model's data."""

    polls: Polls  # by pollsters that the fit has seen
    election: pd.Series | None  # per cent, by row of the `latest` table; its name is its date


def find_future(
    later: Polls, pollsters: pd.Index, elections: Elections | None, recipe: Recipe
) -> tuple[Future, list[str]]:
    known = later.about.pollster.isin(pollsters)
    notes = [
        f"Later polls by {name} are not scored: the fit has no house effect for it."
        for name in later.about.pollster[~known].unique()
    ]
    election = None
    if elections and (ahead := elections.shares.index[elections.shares.index >= pd.Timestamp(str(recipe.as_of))]).size:
        election = 100 * elections.shares.loc[ahead[0]]
        election[f"{recipe.two_party_leader} TPP"] = 100 * elections.two_party[ahead[0]]
        election = election.dropna()
    if election is None and not known.any():
        raise InputError(
            f"score: nothing to score against; no poll is within `score_days` of {recipe.as_of}, "
            "and `elections` has no later result"
        )
    return Future(later.keep(known), election), notes


def score_tables(draws: Pooled, future: Future, pollsters: pd.Index, recipe: Recipe) -> list[Table]:
    tables = []
    if future.election is not None:
        held = pd.Timestamp(str(future.election.name))
        note = (
            "The estimate is for the last poll's day, and allows for no later change. Covered is 1 if the 95% interval "
            "holds the result, and 0 if not. One election cannot settle which model is best."
        )
        frame = _against_election(last_day(draws, recipe), future.election)
        title = f"Against the election of {day_text(held)} (%)"
        tables.append(Table("election", title, frame, note, 2, headline=True, focus=("error", "covered")))
    if len(future.polls) and "houseEffect" in draws:
        note = (
            "Each poll is forecast as the last day's share plus its pollster's house effect. Error is forecast minus "
            "poll. Covered is the fraction inside a 95% interval that adds sampling error, but no later change."
        )
        title = f"Against the polls of the next {recipe.score_days} days (%)"
        frame = _against_polls(draws, future.polls, pollsters, recipe)
        tables.append(Table("later_polls", title, frame, note, 2, headline=True, focus=("rmse", "covered")))
    return tables


def _against_election(estimate: pd.DataFrame, result: pd.Series) -> pd.DataFrame:
    frame = estimate.loc[result.index].rename(columns={"median": "estimate"}).rename_axis("party")
    covered = result.between(frame["q2.5"], frame["q97.5"])
    return frame.assign(result=result, error=frame.estimate - result, covered=covered.astype(float))


def _against_polls(draws: Pooled, polls: Polls, pollsters: pd.Index, recipe: Recipe) -> pd.DataFrame:
    by_house = draws["walk"][:, -1, None] + draws["houseEffect"]
    houses = pollsters.get_indexer(pd.Index(polls.about.pollster))
    forecast = by_house.mean(axis=0, dtype=float)[houses].clip(0, 1)
    spread = np.sqrt(by_house.var(axis=0)[houses] + forecast * (1 - forecast) / polls.about[["size"]].to_numpy())
    shares = polls.comparable_shares(recipe.remainder)
    error = forecast - shares
    columns = {
        "polls": shares.count().astype(float),
        "error": 100 * error.mean(),
        "rmse": 100 * (error**2).mean() ** 0.5,
        "covered": (error.abs() <= Z_95 * spread).sum() / shares.count(),
    }
    return pd.DataFrame(columns).dropna().rename_axis("party")
