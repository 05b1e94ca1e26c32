"""A poll study behind the `Subject` interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from harness.arrays import Pooled, Shape
from harness.blocks import Block, Chart, Table
from harness.bugs.parser import parse_file
from harness.errors import InputError
from harness.inputs.polls import charts
from harness.inputs.polls.backtest import Future, find_future, score_tables
from harness.inputs.polls.elections import read_elections
from harness.inputs.polls.estimates import TWO_PARTY_NODES, latest_table, movement_tables, two_party
from harness.inputs.polls.fit_checks import pollster_table, zero_sum_table
from harness.inputs.polls.model_data import flow_vector, model_data
from harness.inputs.polls.reading import Polls, read_polls
from harness.inputs.polls.recipe import MAX_POLLSTERS, Recipe
from harness.inputs.polls.timeline import Timeline, make_timeline
from harness.inputs.sheets import fold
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
            tables += score_tables(draws, self.future, self.coords["pollster"], self.timeline.days[-1], self.recipe)
        return tables

    def details(self, draws: Pooled) -> list[Block]:
        draws, pollsters = self._labelled(draws), self.coords["pollster"]
        blocks: list[Block | None] = []
        if votes := self._votes(draws):
            note = "Daily medians with 50, 80, 95 and 99% bands. Polls are shown before house effects are taken out."
            draw = partial(charts.draw_trends, trends=votes)
            blocks.append(Chart("votes", "Voting intention", draw, note, charts.trend_inches(len(votes))))
        if preferred := self._preferred(draws):
            note = "Each poll is shown as its first preferences under the same flows, not as its published figure."
            draw = partial(charts.draw_trends, trends=preferred, majority=True)
            title = f"{self.recipe.two_party_leader} two-party preferred"
            blocks.append(Chart("tpp", title, draw, note, charts.trend_inches(len(preferred))))
        if "houseEffect" in draws:
            panels = {
                party: {"": (draws["houseEffect"][:, :, place], pollsters, colour)}
                for place, (party, colour) in enumerate(charts.party_colours(self.recipe).items())
            }
            note = "How far each pollster overstates each party: medians, with 50 and 95% intervals."
            draw = partial(charts.draw_house_effects, panels=panels)
            blocks.append(
                Chart("house-effects", "House effects", draw, note, charts.house_inches(len(panels), len(pollsters)))
            )
        blocks.append(zero_sum_table(draws))
        if "adjusted_poll" in draws:
            blocks.append(pollster_table(draws, self.polls, pollsters))
        return [block for block in blocks if block]

    def overlays(self, fits: Mapping[str, tuple[Self, Pooled]]) -> list[Chart]:
        votes: dict[str, dict[str, charts.Trend]] = {}
        preferred: dict[str, dict[str, charts.Trend]] = {}
        houses: dict[str, dict[str, tuple[np.ndarray, pd.Index, str]]] = {}
        for (name, (subject, draws)), colour in zip(fits.items(), cycle(charts.FIT_COLOURS)):
            if not isinstance(subject, PollSubject):
                continue
            draws = subject._labelled(draws)
            for party, trend in subject._votes(draws).items():
                votes.setdefault(party, {})[name] = replace(trend, colour=colour)
            for trend in list(subject._preferred(draws).values())[:1]:
                preferred.setdefault(str(subject.recipe.two_party_leader), {})[name] = replace(trend, colour=colour)
            for place, party in enumerate(subject.recipe.parties if "houseEffect" in draws else ()):
                houses.setdefault(party, {})[name] = (
                    draws["houseEffect"][:, :, place],
                    subject.coords["pollster"],
                    colour,
                )

        bands = "Medians with 95% bands."
        trends, rows = (
            charts.draw_overlaid_trends,
            len({name for fit in houses.values() for _, names, _ in fit.values() for name in names}),
        )
        overlays = [
            votes
            and Chart(
                "votes",
                "Voting intention",
                partial(trends, panels=votes),
                bands,
                charts.trend_inches(len(votes)),
            ),
            preferred
            and Chart(
                "tpp",
                "Two-party preferred",
                partial(trends, panels=preferred, majority=True),
                bands,
                charts.trend_inches(len(preferred)),
            ),
            houses
            and Chart(
                "house-effects",
                "House effects",
                partial(charts.draw_house_effects, panels=houses),
                "Medians, with 50 and 95% intervals.",
                charts.house_inches(len(houses), rows, len(fits)),
            ),
        ]
        return [chart for chart in overlays if isinstance(chart, Chart)]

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
        """Each value keeps the study's own exclusions. Commas part names, and names match without them."""
        if setting.removeprefix("recipe.") != "exclude":
            return ()
        return [
            ",".join(name.replace(",", "") for name in (*self.recipe.exclude, last)) for last in self.coords["pollster"]
        ]

    def _labelled(self, draws: Pooled) -> Pooled:
        """Without any variable to which an edited model gives another shape, or undefined cells."""

        def fits(name: str) -> bool:
            shape = tuple(len(self.coords[dim]) for dim in self.dims[name])
            return draws[name].shape[1:] == shape and not np.isnan(draws[name][0]).any()

        return {name: values for name, values in draws.items() if name not in self.dims or fits(name)}

    def _votes(self, draws: Pooled) -> dict[str, charts.Trend]:
        if "walk" not in draws:
            return {}
        shares = self.polls.shares.copy()
        if self.recipe.remainder:  # it means something else in a poll that omits a party
            shares.loc[shares.isna().any(axis=1), self.recipe.remainder] = np.nan
        return {
            party: charts.Trend(
                draws["walk"][:, :, place],
                self.timeline,
                colour,
                self.polls.about.assign(share=shares[party]),
                self.timeline.anchors[party],
            )
            for place, (party, colour) in enumerate(charts.party_colours(self.recipe).items())
        }

    def _preferred(self, draws: Pooled) -> dict[str, charts.Trend]:
        if "walk" not in draws:
            return {}
        trends = {}
        for name, votes in two_party(draws, self.recipe).items():
            colour = charts.party_colours(self.recipe)[str(self.recipe.two_party_leader)]
            implied = self.polls.shares.fillna(0).to_numpy() @ flow_vector(self.recipe.flows[name], self.recipe)
            trends[f"On {name} flows"] = charts.Trend(
                votes, self.timeline, colour, self.polls.about.assign(share=implied)
            )
        return trends


def build(recipe: Recipe, study: Study) -> PollSubject:
    def located(source: Path | pd.DataFrame) -> Path | pd.DataFrame:
        return study.locate(source) if isinstance(source, Path) else source

    polls, later, notes = read_polls(located(recipe.polls), recipe)
    pollsters = pd.Index(sorted(polls.about.pollster.unique(), key=fold), name="pollster")
    if len(pollsters) > MAX_POLLSTERS:
        raise InputError(f"{polls.source}: {len(pollsters):,} pollsters are past the limit of {MAX_POLLSTERS}")
    wanted = recipe.anchor or recipe.score
    elections = read_elections(located(recipe.elections), recipe) if wanted and recipe.elections is not None else None
    timeline, timeline_notes = make_timeline(polls, elections, recipe)
    future, score_notes = find_future(later, pollsters, elections, recipe) if recipe.score else (None, [])
    if len(pollsters) == 1 and timeline.anchors.empty:
        notes.append(f"With one pollster and no anchor, any lean of {pollsters[0]} is part of the estimate.")
    return PollSubject(
        data=model_data(polls, pollsters, timeline, recipe, parse_file(study.model_file)),
        dims={name: dims for dims, names in DIMS.items() for name in names},
        coords={
            "date": timeline.days,
            "party": pd.Index(list(recipe.parties), name="party"),
            "pollster": pollsters,
            "axis": pd.RangeIndex(1, len(recipe.parties), name="axis"),
            "poll": pd.RangeIndex(1, len(polls) + 1, name="poll"),
        },
        extras=("walk", "houseEffect", "adjusted_poll", *(TWO_PARTY_NODES if recipe.flows else ())),
        percentages=("walk", "houseEffect", "adjusted_poll", "flow", *TWO_PARTY_NODES),
        notes=(*notes, *timeline_notes, *score_notes),
        loo_note=_LEVEL_IS_ASSUMED,
        recipe=recipe,
        polls=polls,
        timeline=timeline,
        future=future,
    )
