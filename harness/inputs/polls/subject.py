"""A poll study behind the `Subject` interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from harness.arrays import Pooled, Shape
from harness.blocks import Block, Chart, Table
from harness.bugs.parser import parse_file
from harness.errors import InputError
from harness.inputs.polls.backtest import Future, find_future, score_tables
from harness.inputs.polls.charts import Panels, fit_charts, overlay_charts, panels_of
from harness.inputs.polls.elections import read_elections
from harness.inputs.polls.estimates import TWO_PARTY_NODES, latest_table, movement_tables
from harness.inputs.polls.fit_checks import pollster_table, zero_sum_table
from harness.inputs.polls.model_data import model_data
from harness.inputs.polls.reading import Polls, read_polls
from harness.inputs.polls.recipe import MAX_POLLSTERS, Recipe
from harness.inputs.polls.timeline import Timeline, make_timeline
from harness.inputs.subject import Subject
from harness.study import Study

DIMS = {
    ("date", "party"): ("walk", "multinomial", "support"),
    ("date", "axis"): ("opinion",),
    ("date",): TWO_PARTY_NODES,
    ("pollster", "party"): ("houseEffect", "lean"),
    ("poll", "party"): ("primaryVotes", "adjusted_poll"),
    ("poll",): ("n", "house", "pollDay"),
    ("party",): ("alpha", "beta", "flow"),
    (): ("monitorHouseEffectOneSumParties", "monitorHouseEffectOneSumHouses"),
}
_LEVEL_IS_ASSUMED = (
    "Polls alone cannot tell a zero-sum model from an anchored one: raising a party's vote on every day and lowering "
    "all its house effects to match fits them equally well. The level comes from the assumption, or from an election."
)


@dataclass(kw_only=True)
class PollSubject(Subject):
    recipe: Recipe
    polls: Polls
    timeline: Timeline
    future: Future | None

    def tables(self, draws: Pooled) -> list[Table]:
        draws = self._labelled(draws)
        if "walk" not in draws:
            return []
        tables = movement_tables(draws["walk"], self.timeline, self.coords["party"])
        tables.append(latest_table(draws, self.timeline, self.recipe))
        if self.future:
            tables += score_tables(draws, self.future, self.coords["pollster"], self.recipe)
        return tables

    def details(self, draws: Pooled) -> list[Block]:
        draws = self._labelled(draws)
        checks = zero_sum_table(draws), pollster_table(draws, self.polls)
        return [*fit_charts(self._panels(draws)), *(table for table in checks if table)]

    def overlays(self, fits: Mapping[str, tuple[Self, Pooled]]) -> list[Chart]:
        return overlay_charts({name: subject._panels(draws) for name, (subject, draws) in fits.items()})

    def source_of(self, name: str, index: Shape) -> str | None:
        leading = self.dims.get(name, ("",))[0]
        if leading == "poll" and index and index[0] < len(self.polls):
            poll = self.polls.about.iloc[index[0]]
            return f"the {poll.pollster} poll of {poll.date:%Y-%m-%d} ({self.polls.source}, row {poll.name})"
        if leading == "date" and index and index[0] < len(self.timeline.days):
            day = self.timeline.days[index[0]]
            return f"the election of {day:%Y-%m-%d}" if day in self.timeline.anchors.index else f"{day:%Y-%m-%d}"
        return None

    def each(self, setting: str) -> Sequence[str]:
        return list(self.coords["pollster"]) if setting == "exclude" else ()

    def _labelled(self, draws: Pooled) -> Pooled:
        """Without any variable to which an edited model gives another shape, or undefined cells."""

        def fits(name: str) -> bool:
            shape = tuple(len(self.coords[dim]) for dim in self.dims[name])
            return draws[name].shape[1:] == shape and not np.isnan(draws[name][0]).any()

        return {name: values for name, values in draws.items() if name not in self.dims or fits(name)}

    def _panels(self, draws: Pooled) -> Panels:
        scored = self.future.election if self.future else None
        return panels_of(self._labelled(draws), self.polls, self.timeline, self.recipe, scored)


def build(recipe: Recipe, study: Study) -> PollSubject:
    def located(source: Path | pd.DataFrame) -> Path | pd.DataFrame:
        return study.locate(source) if isinstance(source, Path) else source

    polls, later, notes = read_polls(located(recipe.polls), recipe)
    pollsters = polls.pollsters
    if len(pollsters) > MAX_POLLSTERS:
        raise InputError(f"{polls.source}: {len(pollsters):,} pollsters are past the limit of {MAX_POLLSTERS}")
    wanted = recipe.anchor or recipe.score
    elections = read_elections(located(recipe.elections), recipe) if wanted and recipe.elections is not None else None
    timeline, timeline_notes = make_timeline(polls, elections, recipe)
    future, score_notes = find_future(later, pollsters, elections, recipe) if recipe.score else (None, [])
    if len(pollsters) == 1 and timeline.anchors.empty:
        notes.append(f"With one pollster and no anchor, any lean of {pollsters[0]} is part of the estimate.")
    return PollSubject(
        data=model_data(polls, timeline, recipe, parse_file(study.model_file)),
        dims={name: dims for dims, names in DIMS.items() for name in names},
        coords={
            "date": timeline.days,
            "party": pd.Index(list(recipe.parties), name="party"),
            "pollster": pollsters,
            "axis": pd.RangeIndex(1, len(recipe.parties), name="axis"),
            "poll": pd.RangeIndex(1, len(polls) + 1, name="poll"),
        },
        overrun="date",
        extras=("walk", "houseEffect", "adjusted_poll", *(TWO_PARTY_NODES if recipe.flows else ())),
        percentages=("walk", "houseEffect", "adjusted_poll", "flow", *TWO_PARTY_NODES),
        notes=(*notes, *timeline_notes, *score_notes),
        loo_note=_LEVEL_IS_ASSUMED,
        recipe=recipe,
        polls=polls,
        timeline=timeline,
        future=future,
    )
