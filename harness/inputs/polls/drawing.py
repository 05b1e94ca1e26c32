"""Drawing daily votes and house effects. Each function fills a figure with panels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.inputs.polls.estimates import day_text, interval
from harness.inputs.polls.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BANDS = {99: 0.12, 95: 0.24, 80: 0.40, 50: 0.58}  # per cent, and the depth of its tint
INK = "#2b2b2b"
MARKERS = "os^Dv<>ph"
DATE_FORMATS = ["%Y", "%b\n%Y", "%d %b", "%Hh", "%Hh", "%Hh"]  # by the unit that the ticks step in
MOST_DRAWS = 4000


@dataclass(frozen=True)
class Trend:
    """One panel's daily vote, in proportions."""

    draws: Array  # (draw, day)
    timeline: Timeline
    colour: str
    polls: pd.DataFrame  # pollster, date, share
    results: pd.Series | None = None  # by date


@dataclass(frozen=True)
class Leans:
    """One party's house effects, in proportions."""

    draws: Array  # (draw, pollster)
    pollsters: pd.Index
    colour: str


def draw_trends(figure: "Figure", trends: Mapping[str, Trend], *, majority: bool = False) -> None:
    """With `majority`, the panels share a scale and mark 50%."""
    from matplotlib.colors import to_rgb
    from matplotlib.patches import Patch

    def tint(colour: str, depth: float) -> tuple[float, float, float]:
        red, green, blue = (1 - depth * (1 - channel) for channel in to_rgb(colour))
        return red, green, blue

    panels = _panels(figure, len(trends), 2, sharey=majority)
    for axes, (title, trend) in zip(panels, trends.items(), strict=True):
        days, quantile = trend.timeline.days.to_numpy(), _quantiles(trend.draws)
        for width, depth in BANDS.items():
            low, high = quantile[50 - width / 2], quantile[50 + width / 2]
            axes.fill_between(days, low, high, color=tint(trend.colour, depth), linewidth=0, zorder=1.6)
        axes.plot(days, quantile[50], color=trend.colour, linewidth=1.5, zorder=3)
        _mark_polls(axes, trend)
        _finish_trend(
            axes, f"{title}: {quantile[50][-1]:.1f}% on {day_text(trend.timeline.days[-1])}", [trend], majority
        )
    bands = [Patch(color=tint(INK, depth), label=f"{width}%") for width, depth in reversed(BANDS.items())]
    _legend(figure, panels, bands)


def draw_overlaid_trends(
    figure: "Figure", panels: Mapping[str, Mapping[str, Trend]], *, majority: bool = False
) -> None:
    """Each panel holds several named fits. Each line is thinner than the last, so that equal fits all show."""
    grid = _panels(figure, len(panels), 2)
    for axes, (title, fits) in zip(grid, panels.items(), strict=True):
        for (name, trend), width in zip(fits.items(), np.linspace(min(len(fits), 3.2), 1, len(fits)), strict=True):
            days, quantile = trend.timeline.days.to_numpy(), _quantiles(trend.draws)
            axes.fill_between(days, quantile[2.5], quantile[97.5], color=trend.colour, alpha=0.13, linewidth=0)
            axes.plot(days, quantile[50], color=trend.colour, linewidth=width, label=f" {name}")
        _finish_trend(axes, title, list(fits.values()), majority)
    _legend(figure, grid)


def draw_house_effects(figure: "Figure", panels: Mapping[str, Mapping[str, Leans]]) -> None:
    """Each panel holds several named fits, or one with no name."""
    names = pd.Index([name for fits in panels.values() for leans in fits.values() for name in leans.pollsters]).unique()
    grid = _panels(figure, len(panels), 4, sharex=True, sharey=True)
    for axes, (party, fits) in zip(grid, panels.items(), strict=True):
        for place, (fit, leans) in enumerate(fits.items()):
            draws, pollsters, colour = leans.draws, leans.pollsters, leans.colour
            rows = names.get_indexer(pollsters) + 0.7 * ((place + 0.5) / len(fits) - 0.5)
            wide = interval(draws, pollsters)
            axes.hlines(rows, wide["q2.5"], wide["q97.5"], color=colour, linewidth=1.1)
            axes.hlines(rows, *100 * np.quantile(draws, [0.25, 0.75], axis=0), color=colour, linewidth=3.2)
            axes.plot(
                wide["median"], rows, "o", color=colour, markerfacecolor="white", markersize=4, label=fit and f" {fit}"
            )
        axes.axvline(0, color=INK, linewidth=0.8, zorder=1.8)
        axes.set_title(party, loc="left", fontsize="medium")
        axes.set_xlabel("points")
        axes.tick_params(left=False, labelbottom=True)
        axes.locator_params(axis="x", nbins=5)
    grid[0].set_yticks(range(len(names)), [_short(name) for name in names])
    grid[0].set_ylim(len(names) - 0.5, -0.5)
    _legend(figure, grid)


def _panels(figure: "Figure", count: int, across: int, **shared: Any) -> "list[Axes]":
    rows = -(-count // across)
    grid = list(figure.subplots(rows, -(-count // rows), squeeze=False, **shared).flat)
    for unused in grid[count:]:
        unused.remove()
    return grid[:count]


def _quantiles(draws: Array) -> dict[float, Array]:
    """Every band's edges, in per cent, from one sort."""
    ordered = np.array(draws[:: -(-len(draws) // MOST_DRAWS)].T, dtype=np.float32, order="C")
    ordered.sort()
    levels = [50, *(50 + side * width / 2 for width in BANDS for side in (-1, 1))]
    return {level: 100 * ordered[:, round(level / 100 * (ordered.shape[1] - 1))] for level in levels}


def _mark_polls(axes: "Axes", trend: Trend) -> None:
    """The busiest pollsters each get a marker, and the rest share one."""
    busiest = trend.polls.pollster.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    markers = dict(zip(busiest, MARKERS, strict=False))
    groups = [(name, marker, trend.polls.pollster == name) for name, marker in markers.items()]
    groups.append(("other pollsters", "x", ~trend.polls.pollster.isin(markers)))
    for name, marker, own in groups:
        if own.any():
            dates, shares = trend.polls.date[own].to_numpy(), 100 * trend.polls.share[own].to_numpy()
            style: dict[str, Any] = {"markersize": 3.6, "markeredgewidth": 0.6, "fillstyle": "none", "alpha": 0.7}
            axes.plot(dates, shares, marker, color=INK, label=f" {_short(name)}", zorder=2.5, **style)


def _finish_trend(axes: "Axes", title: str, trends: Sequence[Trend], majority: bool) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

    for day in {day for trend in trends for day in trend.timeline.discontinuities}:
        axes.axvline(date2num(day), color=INK, linewidth=0.7, linestyle=":", label="discontinuity", zorder=1.7)
    for trend in trends:
        if trend.results is not None and trend.results.count():
            style: dict[str, Any] = {
                "markersize": 11,
                "color": "#ffd23f",
                "markeredgecolor": INK,
                "markeredgewidth": 0.7,
            }
            axes.plot(
                trend.results.index.to_numpy(), 100 * trend.results.to_numpy(), "*", label="election", zorder=4, **style
            )
    if majority:
        axes.axhline(50, color=INK, linewidth=0.8, zorder=1.8)
    locator = AutoDateLocator(minticks=min(3, len(trends[0].timeline.days) - 1), maxticks=8)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, formats=DATE_FORMATS, zero_formats=DATE_FORMATS))
    axes.locator_params(axis="y", nbins=8, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.margins(x=0.02)
    axes.set_title(title, loc="left", fontsize="medium")


def _legend(figure: "Figure", panels: "Sequence[Axes]", first: Sequence[Any] = ()) -> None:
    """Users' names are labelled with a leading space, as Matplotlib hides a label that starts with `_`."""
    entries = {handle.get_label(): handle for handle in first}
    for axes in panels:
        handles, labels = axes.get_legend_handles_labels()
        entries |= {label.strip(): handle for label, handle in zip(labels, handles, strict=True)}
    if entries:
        room = max(2, 150 // (7 + max(map(len, entries))))
        across = min(room, -(-len(entries) // 2)) if first else room  # in two rows, the bands stay together
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=across, frameon=False, fontsize="small"
        )


def _short(name: str) -> str:
    return name if len(name) <= 32 else name[:31] + "…"
