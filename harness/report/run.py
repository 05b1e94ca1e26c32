"""The page for one fit."""

from functools import partial
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from harness.arrays import pool
from harness.blocks import Block, Chart, Heading, Table, Text
from harness.fits.fit import Fit
from harness.fits.saved import record
from harness.report.page import Page, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TRACED = 8


def run_page(fit: Fit) -> Page:
    frames = {"summary": fit.summary}
    for name, found in ({} if fit.run.problem else fit.estimates).items():
        if name != "posterior":  # summary.csv has it all
            frames[name] = found.table.frame[list(found.table.csv_columns or found.table.frame.columns)]
    return Page(
        command="run",
        title=fit.study.title or fit.study.name,
        answer=[Text(provenance_line(fit)), *headlines(fit)],
        details=lambda: [*findings(fit), *diagnostics(fit), *provenance(fit)],
        record=record(fit),
        status=3 if fit.run.problem else 0,
        frames=frames,
        posterior=fit,
    )


def provenance_line(fit: Fit, name: str | None = None) -> str:
    run = fit.run
    start = f"{name or fit.study.name} ({fit.label}): "
    resumed = " It went on from an earlier, stopped run." if run.sampler.get("resumed") else ""
    if run.problem:
        again = "Run it again to go on from here, or try" if run.engine == "jags" else "Try"
        patience = f"{again} --set time_limit=SECONDS; if R-hat stays high, the chains may be in different modes."
        fix = patience if "time limit" in run.problem else "Try --engine jags."
        return f"{start}{run.problem}.{resumed} No estimates are shown. {fix}"
    mixing = f"; least ESS {run.min_ess:,.0f}, largest R-hat {run.max_rhat:.3f}" if run.min_ess and run.max_rhat else ""
    remarks = [
        " A replay has a fixed length and need not have converged." if run.fit == "replay" else "",
        resumed,
        " Its chains started from hmc's posterior draws." if run.sampler.get("started_from_hmc") else "",
    ]
    return f"{start}{run.chains} chain{'s' * (run.chains > 1)} of {run.draws:,} draws{mixing}.{''.join(remarks)}"


def headlines(fit: Fit) -> list[Block]:
    return [] if fit.run.problem else [_brief(found.table) for found in fit.estimates.values() if found.table.headline]


def _brief(table: Table) -> Table:
    """Long arrays share out the rows that short ones leave."""
    turns = table.frame.groupby(table.frame.index.astype(str).str.partition("[").get_level_values(0)).cumcount()
    return shortened(table, -turns, "--out writes them all to CSV")


def findings(fit: Fit) -> list[Block]:
    if fit.run.problem:
        return []
    others = [found.table for found in fit.estimates.values() if not found.table.headline]
    return [*fit.subject.details(pool(fit.draws)), *[Heading("More tables")] * bool(others), *others]


def diagnostics(fit: Fit) -> list[Block]:
    """What the subject cannot chart gets ArviZ's charts. Otherwise the slowest node's trace will do."""
    moving = fit.diagnostics.dropna(subset="ess")
    if moving.empty:
        return []
    by_variable = moving.groupby("variable", sort=False)
    frame = pd.DataFrame(
        {
            "nodes": by_variable.size(),
            "least bulk ESS": by_variable["ess"].min().round(),
            "least tail ESS": by_variable["ess_tail"].min().round(),
            "largest R-hat": by_variable["rhat"].max(),
            "slowest node": by_variable["ess"].idxmin(),
        }
    )
    nodes = moving[moving["variable"].isin(fit.subject.foreign(fit.run.monitors))].sort_values("ess")
    if not nodes.empty:
        turns = nodes.groupby("variable").cumcount().sort_values(kind="stable")  # each variable's slowest comes first
        shown = moving.index[moving.index.isin(turns.index[:_TRACED])]
        note = "Each monitored variable's slowest nodes." if len(nodes) > _TRACED else ""
        chart = Chart(
            "traces", "Densities and traces", partial(_arviz_traces, fit, shown), note, (9, 0.6 + 1.3 * len(shown))
        )
    else:
        slowest = str(moving["ess"].idxmin())
        chart = Chart("trace", f"Trace of the slowest node, {slowest}", partial(_trace, fit, slowest), inches=(9, 2.4))
    return [Heading("Diagnostics"), Table("diagnostics", "Mixing, by variable", frame, decimals=3), chart]


def _series(fit: Fit, node: str) -> pd.DataFrame:
    """One column a chain."""
    name, position = fit.diagnostics["variable"][node], fit.diagnostics["position"][node]
    return pd.DataFrame(fit.draws[name].reshape(fit.run.chains, fit.run.draws, -1)[..., position].T)


def _trace(fit: Fit, node: str, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.plot(_series(fit, node), linewidth=0.5, alpha=0.8)
    axes.set(xlabel="draw", xmargin=0)


def _arviz_traces(fit: Fit, nodes: pd.Index, figure: "Figure") -> None:
    import arviz_plots
    import xarray as xr

    data = xr.Dataset({f"{node} ": (("chain", "draw"), _series(fit, node).T.to_numpy()) for node in nodes})
    data = data.assign_coords(chain=range(fit.run.chains), draw=range(fit.run.draws))
    grid = figure.subplots(len(nodes), 2, squeeze=False, width_ratios=[1, 2])
    tree, plain = (
        xr.DataTree.from_dict({"posterior": data}),
        ["credible_interval", "point_estimate", "point_estimate_text"],
    )

    def on(column: int) -> "arviz_plots.PlotCollection":
        """ArviZ draws on our axes, so that the chart takes the house style."""
        targets = xr.Dataset({name: xr.DataArray(axes) for name, axes in zip(data, grid[:, column], strict=True)})
        layout = xr.DataTree.from_dict({"/": xr.Dataset({"figure": xr.DataArray(figure)}), "plot": targets})
        return arviz_plots.PlotCollection(data, layout, backend="matplotlib")

    arviz_plots.plot_dist(tree, plot_collection=on(0), visuals=cast(Any, dict.fromkeys(plain, False)))
    traces = on(1)
    traces.aes = traces.generate_aes_dt({"color": ["chain"]})
    arviz_plots.plot_trace(tree, plot_collection=traces, visuals={"trace": {"width": 0.5}, "xlabel": False})


def provenance(fit: Fit) -> list[Block]:
    run, study = fit.run, fit.study
    sampler = pd.json_normalize(run.sampler, sep=", ").to_dict("records")
    facts = {
        "model": f"{study.model_file.name}, SHA-256 {run.model_sha256[:16]}",
        **{f"constant {name}": f"{value:g}" for name, value in study.constants.items()},
        "data": f"SHA-256 {run.data_sha256[:16]}",
        "engine": fit.label,
        "seed": run.seed,
        "draws": f"{run.chains} chains of {run.draws:,}, thinned by {run.thin}",
        **{str(key).replace("_", " "): value for flat in sampler for key, value in flat.items()},
        "versions": ", ".join(f"{name} {version}" for name, version in run.versions.items()),
    }
    lines = [f"{key}: {value:.3g}" if isinstance(value, float) else f"{key}: {value}" for key, value in facts.items()]
    return [
        Heading("Provenance"),
        *map(Text, filter(None, [study.about, *fit.subject.notes])),
        Text("\n".join(lines), verbatim=True),
        Text(fit.text.strip(), verbatim=True),
    ]
