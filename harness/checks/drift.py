"""How far a replay's tables depend on its length."""

from itertools import pairwise

import numpy as np
import pandas as pd

from harness.arrays import Draws, pool
from harness.fits.estimates import tables_of
from harness.fits.fit import Fit
from harness.study import Published, Replay

_WINDOWS = 22


def _whole(replay: Fit) -> Draws:
    return {name: np.concatenate([replay.burn_in[name], values], 1) for name, values in replay.draws.items()}


def ours_of(published: Published, frame: pd.DataFrame) -> pd.Series:
    """Our values of the published cells, by row and column."""
    return pd.Series({cell: frame.at[cell] for cell in published.cells}, dtype=float)


def _cells(replay: Fit, published: Published, draws: Draws) -> pd.Series:
    return ours_of(published, tables_of(replay.subject, pool(draws), replay.run.monitors)[published.table].frame)


def other_lengths(replay: Fit, published: Published) -> pd.DataFrame:
    """The worst cell, had the same chains been cut otherwise."""
    plan, whole, rows = replay.study.replay or Replay(), _whole(replay), {}
    burnt, kept = plan.burnt_draws, plan.kept_draws
    half, end = (kept + 1) // 2, burnt + kept
    for first, last in [(0, half), (burnt, burnt + half), (0, kept), (burnt, end), (2 * burnt, end), (end - half, end)]:
        if first < last:
            cut = {name: values[:, first:last] for name, values in whole.items()}
            misses = _cells(replay, published, cut) - pd.Series(published.cells)
            row, column = misses.index[int(misses.abs().argmax())]
            length = f"{first * plan.thin:,} burn-in, {(last - first) * plan.thin:,} kept"
            rows[length + " (ours)" * ((first, last) == (burnt, end))] = f"{row}, {column}", misses[row, column]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["worst cell", "difference"]).rename_axis("iterations")


def path_of(replay: Fit, published: Published, row: str, column: str) -> pd.DataFrame:
    """One cell, computed in successive windows of each chain; indexed by iteration."""
    whole = _whole(replay)
    length = whole[replay.run.monitors[0]].shape[1]
    cuts = np.unique(np.linspace(0, length, _WINDOWS + 1).astype(int))
    paths = {
        f"chain {chain + 1}": [
            _cells(replay, published, {name: v[chain : chain + 1, first:last] for name, v in whole.items()})[
                row, column
            ]
            for first, last in pairwise(cuts)
        ]
        for chain in range(replay.run.chains)
    }
    return pd.DataFrame(paths, (cuts[:-1] + cuts[1:]) / 2 * replay.run.thin)
