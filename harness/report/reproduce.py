"""The page for a reproduction: published, converged and replayed, side by side."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from harness import archive
from harness.blocks import Block, Chart, Heading, Table, Text
from harness.checks import drift
from harness.checks.verdicts import COLUMNS
from harness.fits.answers import study_key
from harness.fits.fit import Fit
from harness.report import run
from harness.report.page import Page, rows_of
from harness.study import Published, Replay
from harness.tasks.reproduce import Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHOD = (
    "A cell matches if our whole 95% Monte Carlo interval (±) is within the tolerance of the published value, "
    "differs if it is wholly outside, and is otherwise inconclusive. A known gap is a difference that the study "
    "declares and explains; it fails only if our own value moves."
)


def reproduce_page(result: Reproduction) -> Page:
    runs = {name: run.run_page(next(iter(result.fits_of(name).values()))) for name in result.studies}
    fits = [{"study": name} | fit.run.model_dump() for (name, _), fit in result.fits.items()]
    verdicts = result.verdicts
    claims = [{"claim": claim.text, "fits": rows_of(frame)} for claim, frame in result.claims]
    record = {"status": result.status, "fits": fits, "verdicts": rows_of(verdicts), "claims": claims}
    origin = [study_key(fit.study, fit.label) for fit in result.fits.values()]
    page = Page(
        command="reproduce",
        title="Reproducing the published results",
        answer=[*_tally(result), *_claims(result)],
        details=lambda: [Text(_METHOD), *(block for name in result.studies for block in _study(result, name))],
        record={"format": 1} | record,
        status=result.status,
        frames={"verdicts": verdicts[COLUMNS]},
        parts=runs,
        key=archive.digest([origin, record["verdicts"]]) if all(origin) else None,
    )
    if len(runs) > 1:
        return page
    (only,) = runs.values()  # one study's files need no subfolder
    frames = {**only.frames, **page.frames}
    return replace(page, record=only.record | record, frames=frames, posterior=only.posterior, parts={})


def as_ready(result: Reproduction, fit: Fit) -> list[Block]:
    """What the terminal shows when a fit ends. Verdicts wait for the study's replay, if one is coming."""
    name = fit.study.name
    head: list[Block] = [Heading(fit.study.title or name), Text(run.provenance_line(fit))]
    if not fit.study.published or (name in result.replayed and fit.run.fit != "replay"):
        return head + run.headlines(fit)
    return head + _verdicts(result, name)


def _tally(result: Reproduction) -> list[Block]:
    verdicts = result.verdicts
    if verdicts.empty:
        return [Text("No published cells to judge: list them in the study under [[published]].")]
    counts = pd.DataFrame(
        {
            "study": verdicts["study"],
            "fit": [result.fits[key].label for key in zip(verdicts["study"], verdicts["fit"], strict=True)],
            **{verdict: verdicts["verdict"] == verdict for verdict in ("matches", "inconclusive", "differs")},
            "of which known gaps": (verdicts["verdict"] == "differs") & (verdicts["gap"] == "held"),
        }
    )
    outcome = {
        0: "No published cell differs, apart from known gaps."
        if counts["differs"].any()
        else "No published cell differs.",
        1: "Some published cells differ, or a known gap has moved.",
        3: "Inconclusive: a fit did not converge, or its Monte Carlo error is too large to tell.",
    }
    return [
        Table("tally", "Published cells", counts.groupby(["study", "fit"], sort=False).sum()),
        Text(outcome[result.status]),
    ]


def _claims(result: Reproduction) -> list[Block]:
    return [
        Table("claim", claim.text, frame.rename(columns={"error": "±"}), claim.note, 2)
        for claim, frame in result.claims
    ]


def _verdicts(result: Reproduction, name: str) -> list[Block]:
    blocks: list[Block] = []
    for number, published in enumerate(result.studies[name].published):
        judged = {kind: cells.set_index(["row", "column"]) for kind, cells in result.judged[name, number].items()}
        columns = [next(iter(judged.values()))["published"]]
        for kind, cells in judged.items():
            marks = cells["gap"].map({"": "", "held": " (known gap)", "moved": " (gap moved)"})
            marks = marks.where((cells["verdict"] != "matches") | (cells["gap"] == "moved"), "")
            columns += [
                cells["ours"].rename(f"{result.fits[name, kind].run.engine} {kind}"),
                cells["error"].rename("±"),
                (cells["ours"] - cells["published"]).rename("difference"),
                (cells["verdict"] + marks).rename("verdict"),
            ]
        frame = pd.concat(columns, axis=1).rename_axis([None, None])
        empty = (frame.select_dtypes("number").drop(columns="±") == 0).all(axis=1)
        notes = [f"Tolerance {published.tolerance:g}.", published.note]
        notes += [f"{empty.sum()} cells are 0 in both, and match."] if empty.any() else []
        decimals = max(2, 1 - math.floor(math.log10(published.tolerance or 1)))
        blocks.append(Table(published.table, published.title, frame[~empty], " ".join(filter(None, notes)), decimals))
        blocks += [Text(f"Known gap: {gap.reason}") for gap in published.gaps if gap.fit in judged]
        if name in result.choices:
            blocks += _choices(result, name, published)
    return blocks


def _choices(result: Reproduction, name: str, published: Published) -> list[Block]:
    """The published cells under each open choice, where the choice moves them and they fit on a line."""
    grid = result.choices[name]
    cells, theirs = list(published.cells), pd.Series(list(published.cells.values()))
    rows = {
        tuple(point.settings.values()): drift.ours_of(published, point.estimates[published.table].table.frame).tolist()
        for point in grid.points
        if point.estimates
    }
    frame = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=grid.axes), dtype=float)
    if not rows or (frame.max() - frame.min()).max() <= published.tolerance:
        return []
    worst = (frame - theirs).abs().max(axis=1).rename("worst miss")
    if len(cells) <= 10:
        names = [row if len(published.columns) == 1 else f"{row} {column}" for row, column in cells]
        shown = frame.set_axis(names, axis=1).join(worst)
    else:
        shown = worst.to_frame()
    return [Table("choices", "The same cells under the choices that the author left open", shown, decimals=3)]


def _study(result: Reproduction, name: str) -> list[Block]:
    fits, study = result.fits_of(name), result.studies[name]
    best = next(iter(fits.values()))
    blocks: list[Block] = [Heading(study.title or name), *map(Text, filter(None, [study.about]))]
    blocks += [*(Text(run.provenance_line(fit)) for fit in fits.values()), *_verdicts(result, name)]
    if "replay" in fits:
        blocks += [block for published in study.published for block in _drift(fits, published)]
    blocks += [Text(f"The rest of this section is from the fit labelled {best.label}."), *run.headlines(best)]
    blocks += run.findings(best)
    return [replace(block, name=f"{name}-{block.name}") if isinstance(block, Chart) else block for block in blocks]


def _drift(fits: dict[str, Fit], published: Published) -> list[Block]:
    replay, converged = fits["replay"], fits.get("converged")
    plan = replay.study.replay or Replay()
    note = (
        f"The replay's length is our choice, not the author's: {plan.adapt:,} iterations of adaptation, "
        f"{plan.burn_in:,} of burn-in and {plan.iterations:,} kept, from JAGS's default starting values."
    )
    lengths = Table("lengths", "Other lengths of the same chains", drift.other_lengths(replay, published), note, 2)
    if not (converged and converged.converged):
        return [lengths]
    ours = drift.ours_of(published, converged.tables[published.table])
    misses = (ours - pd.Series(published.cells)).abs()
    if misses.max() <= published.tolerance:
        return [lengths]
    row, column = misses.index[int(misses.argmax())]
    levels = {"published": published.cells[row, column], "converged": ours[row, column]}
    draw = partial(_draw_drift, drift.path_of(replay, published, row, column), levels, plan)
    return [lengths, Chart("drift", f"JAGS's chains against the published value: {row}, {column}", draw, plan.note)]


def _draw_drift(paths: pd.DataFrame, levels: dict[str, float], plan: Replay, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.axvspan(0, plan.burn_in, color="#f0f0f0", label="burn-in")
    for label, path in paths.items():
        axes.plot(path, linewidth=1.4, label=label)
    for (label, level), style in zip(levels.items(), ["--", "-"], strict=True):
        axes.axhline(level, color="black", linestyle=style, linewidth=1)
        axes.text(1.005, level, f"{label}\n{level:.1f}", transform=axes.get_yaxis_transform(), va="center")
    axes.set(xlabel="JAGS iteration", xmargin=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(ncols=len(paths.columns) + 1, loc="upper right")
