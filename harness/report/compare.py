"""The page for a comparison."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from harness.arrays import pool
from harness.blocks import Block, Chart, Heading, Table, Text, shared_title
from harness.checks.baseline import data_hashes, differing
from harness.report.page import Page, rows_of, shortened
from harness.report.run import provenance_line
from harness.tasks.compare import Comparison

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = 12
_NOTE = "± is half the 95% Monte Carlo interval of the difference: sampling noise, not posterior uncertainty."


def compare_page(result: Comparison) -> Page:
    answer: list[Block] = [Text(provenance_line(fit, name)) for name, fit in result.fits.items()]
    answer += [table for name in result.tables for table in _tables(result, name)]
    loo = result.loo
    if loo.frame is None:
        answer += map(Text, loo.notes)
    else:
        remarks = dict.fromkeys(fit.subject.loo_note for fit in result.fits.values())
        answer.append(Table("loo", "Predictive fit, by PSIS-LOO", loo.frame, " ".join([*loo.notes, *remarks]).strip()))
    return Page(
        command="compare",
        title=f"Comparing {', '.join(result.fits)}",
        answer=answer + _differences(result),
        details=lambda: [*_overlays(result), *_intervals(result)],
        record={
            "format": 1,
            "status": result.status,
            "fits": {name: fit.run.model_dump() for name, fit in result.fits.items()},
            "tables": {name: rows_of(frame) for name, frame in result.tables.items()},
            "loo": None if loo.frame is None else rows_of(loo.frame),
            "loo_notes": loo.notes,
            "diffs": result.diffs,
        },
        status=result.status,
        frames={f"compare-{name}": frame for name, frame in result.tables.items()}
        | ({} if loo.frame is None else {"loo": loo.frame}),
    )


def _tables(result: Comparison, name: str) -> list[Table]:
    """Columns that only say yes or no have no differences worth showing, and get a table of their own."""
    sources = [fit.estimates[name].table for fit in result.usable.values() if name in fit.estimates]
    frame, title, decimals = result.tables[name], shared_title(sources), sources[0].decimals
    values = frame.iloc[:, : len(sources)]
    flags = values.isin([0, 1]).all(axis=1).groupby(level="column").transform("all")
    table = Table(name, title, frame[~flags], _NOTE, decimals and max(decimals, 2))
    tables = [
        shortened(table, _clarity(table.frame), "they differ less, and --out writes them all to CSV"),
        Table(name, title, values[flags], sources[0].note),
    ]
    return [table for table in tables if not table.frame.empty]


def _clarity(frame: pd.DataFrame) -> pd.Series:
    """How far each row's largest difference stands out from its error."""
    margins = frame.filter(regex="^± ").clip(lower=1e-12).to_numpy()
    return frame.filter(like=" − ").abs().div(margins).max(axis=1).fillna(0)


def _differences(result: Comparison) -> list[Block]:
    first = next(iter(result.fits))
    hashes = {name: data_hashes(fit.data, fit.subject) for name, fit in result.fits.items()}
    blocks = list[Block]()
    for name, diff in result.diffs.items():
        changed = differing(hashes[first], hashes[name])
        blocks += [
            Heading(f"From {first} to {name}"),
            Text("\n".join(diff), verbatim=True) if diff else Text("The models are the same."),
            Text(f"The data differ in {', '.join(changed)}." if changed else "The data are the same."),
        ]
    return blocks


def _overlays(result: Comparison) -> list[Block]:
    """The first subject that can draw does so, for the fits of its own kind."""
    for fit in result.usable.values():
        alike = {name: other for name, other in result.usable.items() if type(other.subject) is type(fit.subject)}
        if charts := fit.subject.overlays({name: (other.subject, pool(other.draws)) for name, other in alike.items()}):
            return [Heading("Charts"), *charts]
    return []


def _intervals(result: Comparison) -> list[Block]:
    """For the nodes that no subject charts: those that differ most."""
    if "posterior" not in result.tables:
        return []
    nodes = _clarity(result.tables["posterior"]).groupby(level=0, sort=False).max().nlargest(_PANELS).index
    frames = {name: fit.tables["posterior"] for name, fit in result.usable.items() if "posterior" in fit.tables}
    across = min(len(nodes), 4)
    down = math.ceil(len(nodes) / across)

    def draw(figure: "Figure") -> None:
        grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
        for axes, node in zip(grid, nodes, strict=False):
            for place, frame in enumerate(frames.values()):
                low, middle, high = frame.reindex([node])[["q2.5", "median", "q97.5"]].iloc[0]
                axes.plot([low, middle, high], [place] * 3, f"C{place}o-", markevery=[1])
            axes.set(title=node, ylim=(len(frames) - 0.5, -0.5))
            axes.set_yticks(range(len(frames)), list(frames))
        for axes in grid[len(nodes) :]:
            axes.set_visible(False)

    height = 0.5 + down * (0.7 + 0.3 * len(frames))
    return [Chart("intervals", "The nodes that differ most", draw, "Medians and 95% intervals.", (9, height))]
