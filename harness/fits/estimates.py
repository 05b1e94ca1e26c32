"""A subject's tables with the Monte Carlo error of every cell, whatever the cell computes."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from harness.arrays import Draws, Pooled, node_draws, node_name, pool
from harness.blocks import Table
from harness.engines.diagnostics import defined, indices
from harness.inputs.subject import Subject

_BATCHES = 20
_SUMMARY_ROWS = 40


@dataclass(frozen=True)
class Estimate:
    table: Table
    error: pd.DataFrame  # standard errors
    freedom: int

    @property
    def margin(self) -> pd.DataFrame:
        """Half the width of the 95% Monte Carlo interval."""
        from scipy.special import stdtrit

        return self.error * stdtrit(self.freedom, 0.975)

    @property
    def focus(self) -> list[str]:
        return list(self.table.focus or self.table.frame.columns[:1])


def tables_of(subject: Subject, draws: Pooled, monitors: tuple[str, ...]) -> dict[str, Table]:
    return {table.name: table for table in subject.tables(draws) or [_summary(draws, monitors)]}


def estimate(subject: Subject, draws: Draws, monitors: tuple[str, ...], *, mixed: bool) -> dict[str, Estimate]:
    """Errors come from the spread between batches. Chains that have not `mixed` count as one batch each."""
    chains, length = draws[monitors[0]].shape[:2]
    parts = min(length, math.ceil(_BATCHES / chains)) if mixed else 1
    batches = [
        tables_of(subject, {name: values[chain, first:last] for name, values in draws.items()}, monitors)
        for chain in range(chains)
        for first, last in pairwise(np.linspace(0, length, parts + 1).astype(int))
    ]
    estimates = {}
    for name, table in tables_of(subject, pool(draws), monitors).items():
        cells = np.array([batch[name].frame.to_numpy(float) for batch in batches])
        error = cells.std(0, ddof=1) / math.sqrt(len(cells)) if len(cells) > 1 else np.nan
        estimates[name] = Estimate(table, pd.DataFrame(error, table.frame.index, table.frame.columns), len(cells) - 1)
    return estimates


def _summary(draws: Pooled, monitors: tuple[str, ...]) -> Table:
    """For a subject with no tables of its own. Long arrays share out the rows that short ones leave."""
    positions = {name: defined(draws[name][None]) for name in monitors}
    counts = np.array([len(found) for found in positions.values()])
    most = max([1, *(n for n in range(_SUMMARY_ROWS + 1) if np.minimum(counts, n).sum() <= _SUMMARY_ROWS)])
    nodes = {
        node_name(name, index): node_draws(draws[name], index)
        for name, found in positions.items()
        for index in indices(found[:most], draws[name].shape[1:])
    }
    values = np.array(list(nodes.values()), float).reshape(len(nodes), -1)
    with np.errstate(all="ignore"):
        cells = np.column_stack([values.mean(1), values.std(1), *np.quantile(values, [0.5, 0.025, 0.975], 1)])
    frame = pd.DataFrame(cells, pd.Index(nodes, name="quantity"), ["mean", "sd", "median", "q2.5", "q97.5"])
    hidden = counts.sum() - len(nodes)
    note = f"{hidden:,} more nodes are in summary.csv." if hidden else ""
    return Table("posterior", "Posterior summary", frame, note, decimals=None, headline=True, focus=("mean", "sd"))
