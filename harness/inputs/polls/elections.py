"""Election results, which anchor a fit or score it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.shares import decided_shares, in_proportions, wide_figures
from harness.inputs.sheets import Sheet, read_sheet


@dataclass(frozen=True)
class Elections:
    """Proportions, indexed by date."""

    source: str
    shares: pd.DataFrame
    two_party: pd.Series  # NaN where the file does not give it


def read_elections(source: Path | pd.DataFrame, recipe: Recipe) -> Elections:
    sheet = read_sheet(source, decimal=recipe.decimal, date_order=recipe.date_order)
    parties = {party: _columns_of(party, sheet, recipe) for party in recipe.parties}
    as_results = recipe.model_copy(update={"parties": parties, "undecided": (), "zero_is_missing": False})
    column = sheet.find("date", "election date", "election") or "date"
    dates = sheet.dates(column)
    for row in dates.index[dates.duplicated() & dates.notna()]:
        sheet.complain(row, column, "is the date of an earlier row too")
    shares, _, _ = decided_shares(wide_figures(sheet, as_results), as_results)

    leader = recipe.two_party_leader
    column = (leader and sheet.find(f"tpp {leader}", f"{leader} tpp", f"2pp {leader}", f"{leader} 2pp")) or ""
    two_party = sheet.numbers(column, required=False, low=0, high=100) if column else pd.Series(np.nan, sheet.rows)
    two_party /= 1 if in_proportions(two_party.to_frame()) else 100
    sheet.raise_problems()
    return Elections(sheet.source, shares.set_axis(dates).sort_index(), two_party.set_axis(dates).sort_index())


def _columns_of(party: str, sheet: Sheet, recipe: Recipe) -> tuple[str, ...]:
    """The same columns as in the polls, or one with the party's name. The remainder can do without."""
    labels = recipe.parties[party]
    if all(sheet.find(label) for label in labels):
        return labels
    return () if party == recipe.remainder else (party,)
