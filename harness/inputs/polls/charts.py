"""Which charts a poll study shows, alone and beside others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import pandas as pd

from harness.arrays import Pooled
from harness.blocks import Chart
from harness.inputs.polls.drawing import Leans, Trend, draw_house_effects, draw_overlaid_trends, draw_trends
from harness.inputs.polls.estimates import two_party
from harness.inputs.polls.model_data import flow_vector
from harness.inputs.polls.reading import Polls
from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.timeline import Timeline

PARTY_COLOURS = ("#1f5fa8", "#c8322f", "#2e8b3d", "#e08214", "#7b52a1", "#0f9aa8", "#a6761d", "#d6569b")
REMAINDER_COLOUR = "#7a6f66"


@dataclass(frozen=True)
class Panels:
    """What one fit has to draw."""

    votes: dict[str, Trend]  # by party
    preferred: dict[str, Trend]  # by flows
    leans: dict[str, Leans]  # by party
    leader: str


def panels_of(draws: Pooled, polls: Polls, timeline: Timeline, recipe: Recipe, scored: pd.Series | None) -> Panels:
    """`scored` is the election that a backtest is judged by, in per cent."""
    results = timeline.anchors if scored is None else pd.concat([timeline.anchors, scored.to_frame().T / 100])
    spare = cycle(PARTY_COLOURS)
    colours = {party: REMAINDER_COLOUR if party == recipe.remainder else next(spare) for party in recipe.parties}
    colours |= recipe.colours
    panels = Panels({}, {}, {}, recipe.two_party_leader or "")
    shares = polls.comparable_shares(recipe.remainder)
    for place, (party, colour) in enumerate(colours.items()):
        if "walk" in draws:
            points = polls.about.assign(share=shares[party])
            panels.votes[party] = Trend(draws["walk"][:, :, place], timeline, colour, points, results[party])
        if "houseEffect" in draws:
            asked = polls.reports[party].to_numpy()
            panels.leans[party] = Leans(draws["houseEffect"][:, asked, place], polls.pollsters[asked], colour)
    for name, votes in (two_party(draws, recipe) if "walk" in draws else {}).items():
        points = polls.about.assign(share=polls.shares.fillna(0).to_numpy() @ flow_vector(recipe.flows[name], recipe))
        counted = results.get(f"{panels.leader} TPP")
        panels.preferred[f"On {name} flows"] = Trend(votes, timeline, colours[panels.leader], points, counted)
    return panels


def fit_charts(panels: Panels) -> list[Chart]:
    charts = []
    if panels.votes:
        note = "Daily medians with 50, 80, 95 and 99% bands. Polls are shown before house effects are taken out."
        draw = partial(draw_trends, trends=panels.votes)
        charts.append(Chart("votes", "Voting intention", draw, note, _trend_inches(len(panels.votes))))
    if panels.preferred:
        note = "Each poll is shown as its first preferences under the same flows, not as its published figure."
        draw = partial(draw_trends, trends=panels.preferred, majority=True)
        inches = _trend_inches(len(panels.preferred))
        charts.append(Chart("tpp", f"{panels.leader} two-party preferred", draw, note, inches))
    return charts + _house_charts({party: {"": leans} for party, leans in panels.leans.items()})


def overlay_charts(fits: Mapping[str, Panels]) -> list[Chart]:
    votes: dict[str, dict[str, Trend]] = {}
    preferred: dict[str, dict[str, Trend]] = {}
    houses: dict[str, dict[str, Leans]] = {}
    for number, (name, panels) in enumerate(fits.items()):
        colour = f"C{number}"  # of the house style
        for party, trend in panels.votes.items():
            votes.setdefault(party, {})[name] = replace(trend, colour=colour)
        for trend in list(panels.preferred.values())[:1]:
            preferred.setdefault(panels.leader, {})[name] = replace(trend, colour=colour)
        for party, leans in panels.leans.items():
            houses.setdefault(party, {})[name] = replace(leans, colour=colour)
    charts = []
    for name, title, trends in (("votes", "Voting intention", votes), ("tpp", "Two-party preferred", preferred)):
        if trends:
            draw = partial(draw_overlaid_trends, panels=trends, majority=trends is preferred)
            charts.append(Chart(name, title, draw, "Daily medians with 95% bands.", _trend_inches(len(trends))))
    return charts + _house_charts(houses)


def _house_charts(panels: Mapping[str, Mapping[str, Leans]]) -> list[Chart]:
    if not panels:
        return []
    pollsters = {name for fits in panels.values() for leans in fits.values() for name in leans.pollsters}
    row_inches = 0.2 + 0.1 * max(map(len, panels.values()))
    inches = 10, min(60, 0.8 + -(-len(panels) // 4) * (0.9 + len(pollsters) * row_inches))
    note = "How far each pollster overstates each party: medians, with 50 and 95% intervals."
    return [Chart("house-effects", "House effects", partial(draw_house_effects, panels=panels), note, inches)]


def _trend_inches(panels: int) -> tuple[float, float]:
    return 10, 1.2 + 2.9 * -(-panels // 2)
