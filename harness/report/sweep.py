"""The page for a sweep."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from harness.blocks import Block, Chart, Heading, Table, Text, shared_title
from harness.report.page import Page, rows_of, shortened
from harness.tasks.sweep import Sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = 4
_ACROSS = 8
_LABELLED = 40


def sweep_page(result: Sweep) -> Page:
    engines = sorted({point.run.engine for point in result.points})
    answer: list[Block] = [Text(f"{len(result.points)} fits of {result.study.name}, by {' and '.join(engines)}.")]
    answer += [
        Text(f"{p.label} is left out, as it has not converged: {p.run.problem}") for p in result.points if p.run.problem
    ]
    cells = result.cells
    if not cells.empty:
        answer += [*_grids(result, cells), _influence(result)]
    return Page(
        command="sweep",
        title=f"How {result.study.name} depends on {', '.join(result.axes)}",
        answer=answer,
        details=lambda: [] if cells.empty else [Heading("The cells that move most"), _chart(result, cells)],
        record={
            "format": 1,
            "status": result.status,
            "fits": [{"settings": point.settings} | point.run.model_dump() for point in result.points],
            "cells": rows_of(cells),
        },
        status=result.status,
        frames={"sweep": cells},
    )


def _grids(result: Sweep, cells: pd.DataFrame) -> list[Block]:
    """One row a fit, and one table for each column of a headline table."""
    blocks: list[Block] = []
    for (name, column), part in cells.groupby(["table", "column"], sort=False):
        tables = [point.estimates[str(name)].table for point in result.points if name in point.estimates]
        title, decimals = f"{shared_title(tables)}: {column}", tables[0].decimals and max(tables[0].decimals, 2)
        frame = part.pivot_table("value", result.axes, "row", sort=False)
        yes_or_no = part["value"].isin([0, 1]).all()
        note = tables[0].note if yes_or_no else f"Monte Carlo error is at most ±{part['error'].max():.2g}."
        if frame.shape[1] > _ACROSS:
            note += f" These {_ACROSS} of {frame.shape[1]:,} move most; --out writes them all to CSV."
            frame = frame.loc[
                :, frame.columns.isin(_clarity(result).xs((name, column), level=(0, 2)).nlargest(_ACROSS).index)
            ]
        blocks.append(Table(str(name), title, frame, note, decimals))
    return blocks


def _influence(result: Sweep) -> Table:
    note = "The most that a cell moves when one setting alone changes. Noise is what Monte Carlo error could do (95%)."
    small = result.cells["value"].abs().max() < 10
    table = Table("influence", "What moves the answer", result.influence, note, None if small else 2)
    return shortened(table, _clarity(result), "they move less")


def _clarity(result: Sweep) -> pd.Series:
    """How far each cell's largest move stands out from its noise."""
    return (result.influence[result.axes].max(axis=1) / result.influence["noise"].clip(lower=1e-12)).fillna(0)


def _chart(result: Sweep, cells: pd.DataFrame) -> Chart:
    keys = _clarity(result).sort_values(ascending=False).groupby(["table", "row"], sort=False).head(1).index[:_PANELS]
    height = 1.5 + 0.24 * min(len(result.points), _LABELLED)
    note = "Bars are 95% Monte Carlo intervals."
    return Chart(
        "sweep",
        f"{result.study.name} by {', '.join(result.axes)}",
        partial(_draw, result, cells, keys),
        note,
        (9, height),
    )


def _draw(result: Sweep, cells: pd.DataFrame, keys: pd.Index, figure: "Figure") -> None:
    labels = [point.label for point in result.points]
    shades = pd.factorize(np.array([point.settings[result.axes[0]] for point in result.points]))[0]
    colours = np.array([f"C{shade if len(result.axes) > 1 else 0}" for shade in shades])
    for axes, (table, row, column) in zip(
        figure.subplots(1, len(keys), sharey=True, squeeze=False)[0], keys, strict=True
    ):
        part = cells[(cells["table"] == table) & (cells["row"] == row) & (cells["column"] == column)]
        places = [labels.index(", ".join(settings)) for settings in part[result.axes].to_numpy()]
        axes.hlines(places, part["value"] - part["error"], part["value"] + part["error"], colours[places])
        axes.scatter(part["value"], places, 18, colours[places])
        axes.set_title(f"{row}\n{table}: {column}")
        axes.locator_params("x", nbins=4)
    step = 1 + len(labels) // _LABELLED
    axes.set_yticks(range(0, len(labels), step), labels[::step])
    figure.axes[0].set_ylabel(", ".join(result.axes))
    axes.set_ylim(len(labels) - 0.5, -0.5)
