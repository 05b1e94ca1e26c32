"""The history table: national votes at past elections, which centre the informative prior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.errors import InputError
from harness.inputs.seats import reading
from harness.inputs.seats.recipe import Recipe
from harness.inputs.sheets import Sheet


def read_history(sheet: Sheet, parties: Sequence[str], recipe: Recipe) -> pd.DataFrame:
    """By party: the weighted mean of its past shares (`historical`), and that after the transfer (`adjusted`)."""
    years = sheet.numbers(recipe.columns.year, whole=True)
    votes = reading.counts(sheet, parties)
    for column, (giver, taker) in recipe.recount.items():
        moved = np.nan_to_num(reading.counts(sheet, [column], required=False)[:, 0])
        votes[:, reading.position(giver, parties, "recount")] -= moved
        votes[:, reading.position(taker, parties, "recount")] += moved
    reading.refuse_repeats(sheet, years.to_frame(), "year")
    for row in sheet.rows[(votes < 0).any(axis=1) | (votes.sum(axis=1) == 0)]:
        sheet.complain(row, None, "has no votes, or fewer for a party than `recount` moves from it")
    sheet.raise_problems()

    shares = np.average(votes / votes.sum(axis=1, keepdims=True), axis=0, weights=_weights(sheet, years, recipe))
    adjusted = _transferred(shares, parties, recipe)
    if recipe.prior == "informative" and not adjusted.all():
        raise InputError(
            f"{sheet.source}: {parties[int(adjusted.argmin())]} has no past votes on which to centre a prior"
        )
    return pd.DataFrame({"historical": shares, "adjusted": adjusted}, pd.Index(parties, name="party"))


def _weights(sheet: Sheet, years: pd.Series, recipe: Recipe) -> Array:
    if not recipe.history_weights:
        return years.rank().to_numpy()
    if set(recipe.history_weights) != set(years) or not any(recipe.history_weights.values()):
        listed = ", ".join(f"{year:.0f}" for year in sorted(years))
        raise InputError(f"history_weights: needs a weight for each year of {sheet.source} ({listed}), not all 0")
    return years.map(recipe.history_weights).to_numpy()


def _transferred(shares: Array, parties: Sequence[str], recipe: Recipe) -> Array:
    if not recipe.transfer_from or not recipe.transfer:
        return shares
    giver = reading.position(recipe.transfer_from, parties, "transfer_from")
    change = np.zeros_like(shares)
    for taker, weight in recipe.transfer_to.items():
        change[reading.position(taker, parties, "transfer_to")] += weight / sum(recipe.transfer_to.values())
    change[giver] -= 1
    return shares + recipe.transfer * shares[giver] * change
