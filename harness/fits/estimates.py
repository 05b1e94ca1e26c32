"""A subject's tables with the Monte Carlo error of every cell, whatever the cell computes."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from harness.arrays import Array, Draws, Pooled, pool
from harness.blocks import Table
from harness.engines.diagnostics import by_node, defined, node_names, quantile
from harness.inputs.subject import Subject

_BATCHES = 20


@dataclass(frozen=True)
class Estimate:
    table: Table
    error: pd.DataFrame  # standard errors
    freedom: int

    @cached_property
    def margin(self) -> pd.DataFrame:
        """Half the width of the 95% Monte Carlo interval."""
        from scipy.special import stdtrit

        return self.error * stdtrit(self.freedom, 0.975)

    @property
    def focus(self) -> list[str]:
        return list(self.table.focus or self.table.frame.columns[:1])

    def dumped(self) -> dict[str, Any]:
        """For JSON."""
        frame = self.table.frame
        return {key: value for key, value in vars(self.table).items() if key != "frame"} | {
            "index": frame.index.name,
            "rows": list(map(str, frame.index)),
            "columns": list(frame.columns),
            "values": frame.to_numpy(float).tolist(),
            "errors": self.error.to_numpy(float).tolist(),
            "freedom": self.freedom,
        }

    @classmethod
    def restored(cls, fields: dict[str, Any]) -> Self:
        rows, columns = pd.Index(fields.pop("rows"), name=fields.pop("index")), fields.pop("columns")
        values, errors = (pd.DataFrame(fields.pop(key), rows, columns, dtype=float) for key in ("values", "errors"))
        freedom = fields.pop("freedom")
        return cls(Table(frame=values, **fields), errors, freedom)


def tables_of(subject: Subject, draws: Pooled, monitors: tuple[str, ...]) -> dict[str, Table]:
    tables = subject.tables(draws)
    if unshown := subject.foreign(monitors) if tables else monitors:
        tables.append(_summary(draws, unshown))
    return {table.name: table for table in tables}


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
        error = _error(cells, mixed) if len(cells) > 1 else np.nan
        estimates[name] = Estimate(table, pd.DataFrame(error, table.frame.index, table.frame.columns), len(cells) - 1)
    return estimates


def _error(cells: Array, mixed: bool) -> Array:
    # A count of winners is a sum of step functions, whose error falls only as the fourth root of the run's length.
    counts = (cells == cells.round()).all(0) & mixed
    with np.errstate(invalid="ignore"):
        return (cells - cells[0]).std(0, ddof=1) / len(cells) ** np.where(counts, 0.25, 0.5)


def _summary(draws: Pooled, monitors: tuple[str, ...]) -> Table:
    nodes, rows = [], []
    for name in monitors:
        positions = defined(draws[name][None])
        nodes += node_names(name, draws[name].shape[1:], positions)
        rows.append(by_node(_describe, draws[name][None], positions).reshape(-1, 5))
    frame = pd.DataFrame(np.vstack(rows), pd.Index(nodes, name="quantity"), ["mean", "sd", "median", "q2.5", "q97.5"])
    return Table("posterior", "Posterior summary", frame, decimals=None, headline=True, focus=("mean", "sd"))


def _describe(series: Array, _: slice) -> Array:
    values = np.sort(series[:, 0])
    return np.column_stack([values.mean(1), values.std(1), *(quantile(values, p) for p in (0.5, 0.025, 0.975))])
