"""A seat forecast's charts."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.blocks import Chart
from harness.inputs.seats.election import Election
from harness.inputs.seats.projection import Outcome
from harness.inputs.sheets import fold

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Estimates = dict[str, pd.DataFrame]  # share, q2.5 and q97.5 by party, for "prior" and "posterior"

MARGINAL = 0.10
MAJORITY_BANDS = (0, 1, 5, 10, 20, 30, 40)
LIKELY = 0.9
TILES_ACROSS = 45
INK = "#333333"


def shares(fits: Mapping[str, Estimates], election: Election) -> Chart:
    parties = pd.Index(list(dict.fromkeys(p for fit in fits.values() for frame in fit.values() for p in frame.index)))
    series = [(i, name, *stage) for i, (name, fit) in enumerate(fits.items()) for stage in fit.items()]

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for place, (i, name, stage, frame) in enumerate(series):
            y = parties.get_indexer(frame.index) + 0.8 * ((place + 0.5) / len(series) - 0.5)
            colour, is_prior = f"C{i}", stage == "prior"
            axes.hlines(y, frame["q2.5"], frame["q97.5"], colour, linewidth=1 if is_prior else 2.5)
            face, label = "white" if is_prior else colour, f"{name}: {stage}" if name else stage
            axes.plot(frame["share"], y, "o", color=colour, markerfacecolor=face, markersize=5, label=label)
        axes.set_yticks(range(len(parties)), [_label(election, party) for party in parties])
        axes.set_yticks(np.arange(len(parties) - 1) + 0.5, minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(False, axis="y")
        axes.grid(True, axis="y", which="minor")
        axes.set(xlabel="National vote share (%)", xlim=(0, None), ylim=(len(parties) - 0.5, -0.5))
        figure.legend(loc="outside lower center", ncols=min(len(fits), 3) if len(fits) > 1 else 2, frameon=False)

    height = min(12, 1.6 + len(parties) * (0.15 + 0.1 * len(series)))
    note = "Means and 95% intervals."
    return Chart("shares", "Vote shares before and after the polls", draw, note, (9, height))


def majorities(election: Election) -> Chart:
    seats = election.seats
    band = np.digitize(100 * seats.majority, MAJORITY_BANDS[1:])
    names = [*(f"{low} to {high}" for low, high in pairwise(MAJORITY_BANDS)), f"{MAJORITY_BANDS[-1]} or more"]
    parties = _largest_holders(election, 4)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        width = 0.84 / len(parties)
        for place, party in enumerate(parties):
            held = np.bincount(band[seats.holder == party], minlength=len(names))
            x = np.arange(len(names)) + width * (place - (len(parties) - 1) / 2)
            label = f"{_label(election, election.parties[party])} ({held.sum()})"
            bars = axes.bar(x, 100 * held / held.sum(), width, color=_colour(election, party), label=label)
            axes.bar_label(bars, [str(count or "") for count in held], fontsize=8, padding=1)
        axes.set_xticks(range(len(names)), names)
        axes.grid(False, axis="x")
        axes.set(xlabel="Majority (% of votes cast)", ylabel="Part of the party's seats (%)")
        figure.legend(loc="outside lower center", ncols=len(parties), frameon=False)

    return Chart("majorities", "Seats by size of majority", draw, "The figures count seats.")


def marginals(election: Election) -> Chart:
    seats, group = election.seats, election.groups[1]
    parties = _largest_holders(election, 2)

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(1, len(parties), sharey=True, squeeze=False)[0]
        for axes, party in zip(panels, parties, strict=True):
            shown = (seats.holder == party) & (seats.majority < MARGINAL)
            x, y = 100 * seats.majority[shown], 100 * seats.mix[shown, 1]
            axes.axhline(50, color=INK, linewidth=0.8, linestyle="--")
            axes.scatter(x, y, 24, _colour(election, party), clip_on=False, zorder=3)
            name = _label(election, election.parties[party])
            axes.set_title(f"{name}: {len(x)} seats, {(y > 50).sum()} mostly {group}", fontsize="medium")
            axes.set(xlabel="Majority (% of votes cast)", xlim=(0, 100 * MARGINAL))
        panels[0].set_ylabel(f"{group} (% of voters)")

    return Chart("marginals", f"Seats with a majority under {MARGINAL:.0%}, against their {group} share", draw)


def tiles(election: Election, outcome: Outcome) -> Chart:
    seats, winner, chance = election.seats, outcome.likeliest, outcome.chance.max(axis=1)
    names: list[Any] = seats.region[np.lexsort((seats.region.codes, seats.nation.codes))].unique().tolist()
    regions = pd.Index(names).get_indexer(pd.Index(seats.region))
    longest = np.bincount(regions).max()
    depth = int(np.ceil(longest / TILES_ACROSS))  # the same in every region, so that length shows seats
    across, top = max(20, np.ceil(longest / depth)), (depth + 0.6) * np.arange(len(names))

    by_size = np.argsort(np.argsort(-np.bincount(winner), stable=True))
    order = np.lexsort((-chance, seats.holder, seats.holder != winner, by_size[winner], regions))
    place = np.empty_like(order)
    place[order] = np.arange(len(order)) - np.searchsorted(regions[order], regions[order])
    centres = np.column_stack([place // depth, top[regions] + place % depth])
    square = 0.44 * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])

    def draw(figure: "Figure") -> None:
        from matplotlib.collections import PolyCollection
        from matplotlib.patches import Patch

        axes = figure.subplots()
        colours = np.array([_colour(election, party) for party in range(len(election.parties))])
        gained, fade = seats.holder != winner, np.where(chance < LIKELY, 0.45, 1)
        axes.add_collection(PolyCollection(list(centres[:, None] + square), facecolors=colours[winner], alpha=fade))
        dots = list(centres[gained, None] + 0.45 * square)
        axes.add_collection(PolyCollection(dots, facecolors=colours[seats.holder[gained]], edgecolors="white", lw=0.6))
        axes.set(xlim=(-0.6, across - 0.4), ylim=(top[-1] + depth - 0.4, -0.6), xticks=[], aspect="equal")
        axes.set_yticks(top + (depth - 1) / 2, names)
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        won = np.bincount(winner, minlength=len(colours))
        keys: list[Any] = [
            Patch(color=colours[party], label=f"{_label(election, election.parties[party])} {won[party]}")
            for party in np.argsort(-won, stable=True).tolist()
            if won[party] or party in seats.holder
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)

    note = f"One tile a seat. An inner square shows the party that loses it. Pale: the chance is under {LIKELY:.0%}."
    height = min(20, 1.4 + 7 * (top[-1] + depth) / across)
    return Chart("tiles", "Likeliest winners by region", draw, note, (9, height))


def _largest_holders(election: Election, most: int) -> list[int]:
    held = np.bincount(election.seats.holder)
    return [int(party) for party in np.argsort(-held, stable=True)[:most] if held[party]]


def _label(election: Election, party: str) -> str:
    return _look_up(election.recipe.labels, party) or party


def _colour(election: Election, party: int) -> str:
    return _look_up(election.recipe.colours, election.parties[party]) or f"C{party}"


def _look_up(by_party: Mapping[str, str], party: str) -> str | None:
    return next((value for key, value in by_party.items() if fold(key) == fold(party)), None)
