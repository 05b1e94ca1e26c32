"""The tables that answer a poll study: the movement, and the last day."""

import numpy as np
import pandas as pd

from harness.arrays import Array, Pooled
from harness.blocks import Table
from harness.inputs.polls.model_data import flow_vector
from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.timeline import Timeline

TWO_PARTY_NODES = ("CoalitionTPP", "TPP")


def day_text(day: pd.Timestamp) -> str:
    return f"{day.day} {day:%B %Y}"


def interval(draws: Array, index: pd.Index) -> pd.DataFrame:
    """The median and 95% interval of each column of proportions, in per cent."""
    quantiles = 100 * np.quantile(draws.astype(float), [0.5, 0.025, 0.975], axis=0)
    return pd.DataFrame(quantiles.T, index, ["median", "q2.5", "q97.5"])


def two_party(draws: Pooled, recipe: Recipe, days: int | slice = slice(None)) -> dict[str, Array]:
    """Two-party preferred under each set of flows. The first set is the model's, so its own node is used."""
    node = next((draws[name] for name in TWO_PARTY_NODES if name in draws), None)
    votes = {}
    for position, (name, flows) in enumerate(recipe.flows.items()):
        votes[name] = (
            node[:, days] if position == 0 and node is not None else draws["walk"][:, days] @ flow_vector(flows, recipe)
        )
    return votes


def last_day(draws: Pooled, recipe: Recipe) -> pd.DataFrame:
    preferred = two_party(draws, recipe, -1)
    label = f"{recipe.two_party_leader} TPP"
    rows = [*recipe.parties, *(f"{label}, {name} flows" if i else label for i, name in enumerate(preferred))]
    return interval(np.column_stack([draws["walk"][:, -1], *preferred.values()]), pd.Index(rows, name="party"))


def latest_table(draws: Pooled, timeline: Timeline, recipe: Recipe) -> Table:
    note = "Medians and 95% intervals."
    if recipe.flows:
        note += f" TPP is two-party preferred, on {next(iter(recipe.flows))} flows unless others are named."
    if timeline.anchors.empty and not recipe.common_error:
        note += " The intervals leave out any error that all pollsters share."
    title = f"Voting intention on {day_text(timeline.days[-1])} (%)"
    return Table("latest", title, last_day(draws, recipe), note, headline=True)


def movement_tables(walk: Array, timeline: Timeline, parties: pd.Index) -> list[Table]:
    """`movement` is at the last discontinuity, or over all the days if there is none. Earlier ones follow it."""
    steps = {
        f"movement-{day:%Y-%m-%d}": (f"Movement on {day_text(day)} (%)", position - 1, position)
        for day, position in zip(timeline.discontinuities, timeline.positions(timeline.discontinuities), strict=True)
    }
    overall = f"Movement from {day_text(timeline.days[0])} to {day_text(timeline.days[-1])} (%)", 0, -1
    steps = {"movement": steps.popitem()[1] if steps else overall} | steps
    note = "From and to are medians, and the movement is their difference; q2.5 to q97.5 is its 95% interval."
    published, tables = ("from", "to", "movement"), []
    for name, (title, before, after) in steps.items():
        old, new = (interval(walk[:, day], parties)["median"] for day in (before, after))
        change = interval(walk[:, after] - walk[:, before], parties)
        frame = pd.DataFrame({"from": old, "to": new, "movement": new - old}).join(change[["q2.5", "q97.5"]])
        tables.append(Table(name, title, frame, note, headline=True, csv_columns=published, focus=published))
    return tables
