"""The page for a calibration."""

import math
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from harness.blocks import Block, Chart, Table, Text
from harness.checks.ranks import FALSE_ALARMS, smallest_bias
from harness.report.page import Page, rows_of
from harness.tasks.calibrate import Calibration

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS, _PANELS, _ACROSS, _BINS = 8, 16, 4, 10


def calibrate_page(result: Calibration) -> Page:
    tests, fits = result.tests, len(result.ranks)
    by = f" by {' and '.join(result.engines)}" if result.engines else ""
    answer: list[Block] = [
        Text(f"{result.verdict}: {fits} fits of {result.study.name}{by}, with {len(tests)} quantities ranked."),
        Text(
            f"{result.rejected:,} prior draws gave the data no likelihood and were drawn again. "
            "Such draws have no posterior mass, so this changes nothing that is tested."
        ),
    ]
    if result.failures:
        answer.append(Text(f"{len(result.failures)} more fits gave no ranks. The first: {result.failures[0]}"))
    note = f"Coverage is in per cent. p allows for the number of tests; below {FALSE_ALARMS:g} is a fault."
    if result.ranks.size:
        note += f" So many fits would catch a bias of {smallest_bias(*result.ranks.shape):.2g} posterior sd."
        worst = tests[:_ROWS].round({"50% covers": 0, "90% covers": 0})
        answer.append(Table("calibration", "The least uniform ranks", worst, note, 3))
    shown = result.ranks[[name for name in result.ranks if name in tests.index[:_PANELS]]]
    chart = Chart(
        "ranks",
        "Where the true value ranks among the posterior draws",
        partial(_draw, shown),
        "Flat is right: 99% of bars should end in the grey band. A U means too narrow a posterior; a slope, bias.",
        (9, 0.7 + 1.5 * math.ceil(shown.shape[1] / _ACROSS)),
    )
    return Page(
        command="calibrate",
        title=f"Calibration of {result.study.name}: {result.verdict}",
        answer=answer,
        details=lambda: [chart] if result.ranks.size else [],
        record={"format": 1, "verdict": result.verdict, "status": result.status, "engines": result.engines}
        | {"seed": result.study.seed, "fits": fits, "rejected": result.rejected, "failures": result.failures}
        | {"tests": rows_of(tests)},
        status=result.status,
        frames={"calibration": result.tests, "ranks": result.ranks},
    )


def _draw(ranks: pd.DataFrame, figure: "Figure") -> None:
    from scipy.stats import binom

    across = min(ranks.shape[1], _ACROSS)
    grid = figure.subplots(math.ceil(ranks.shape[1] / _ACROSS), across, sharex=True, sharey=True, squeeze=False)
    for axes, (name, values) in zip(grid.flat, ranks.items(), strict=False):
        axes.axhspan(*binom.interval(0.99, len(ranks), 1 / _BINS), color="#e4e4e4")
        axes.hist(values, _BINS, range=(0, 1), edgecolor="white", alpha=0.7)
        axes.set(title=str(name), xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.grid(False)
    for axes in grid.flat[ranks.shape[1] :]:
        axes.set_visible(False)
