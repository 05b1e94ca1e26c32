"""Everything about a seat forecast that is known before sampling."""

from dataclasses import dataclass

import pandas as pd

from harness.arrays import Array
from harness.inputs.seats.constituencies import Seats
from harness.inputs.seats.priors import Prior
from harness.inputs.seats.projection import Contest
from harness.inputs.seats.recipe import Recipe


@dataclass(frozen=True)
class Election:
    parties: pd.Index
    groups: pd.Index
    weights: Array  # (group,): each group's part of all voters
    seats: Seats
    contest: Contest
    polled: Array | None  # (party,): shares of all respondents, if polls are used
    history: pd.DataFrame | None
    prior: Prior
    recipe: Recipe

    @property
    def majority(self) -> int:
        return (self.recipe.chamber or len(self.seats.names)) // 2 + 1

    def overall(self, shares: Array) -> Array:
        """National shares by (draw, party), from shares by (draw, group, party)."""
        return self.weights @ shares
