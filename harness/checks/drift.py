"""How far a replay's tables depend on its length."""

from itertools import pairwise

import numpy as np
import pandas as pd

from harness.arrays import Draws, pool
from harness.fits.estimates import tables_of
from harness.fits.fit import Fit
from harness.study import Published, Replay

_WINDOWS = 44


def _whole(replay: Fit) -> Draws:
    return {name: np.concatenate([replay.burn_in[name], values], 1) for name, values in replay.draws.items()}


def _misses(replay: Fit, published: Published, draws: Draws) -> pd.Series:
    """Ours minus published, by row and column."""
    theirs = pd.DataFrame.from_dict(published.rows, orient="index", columns=list(published.columns))
    ours = tables_of(replay.subject, pool(draws), replay.run.monitors)[published.table].frame
    return (ours.loc[theirs.index, theirs.columns] - theirs).stack()


def other_lengths(replay: Fit, published: Published) -> pd.DataFrame:
    """The worst cell, had the same chains been cut otherwise."""
    plan, whole, rows = replay.study.replay or Replay(), _whole(replay), {}
    burnt, kept = plan.burnt_draws, plan.kept_draws
    half, end = (kept + 1) // 2, burnt + kept
    for first, last in [(0, half), (burnt, burnt + half), (0, kept), (burnt, end), (2 * burnt, end), (end - half, end)]:
        if first < last:
            misses = _misses(replay, published, {name: values[:, first:last] for name, values in whole.items()})
            row, column = misses.index[misses.abs().argmax()]
            length = f"{first * plan.thin:,} burn-in, {(last - first) * plan.thin:,} kept"
            rows[length + " (ours)" * ((first, last) == (burnt, end))] = f"{row}, {column}", misses[row, column]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["worst cell", "difference"]).rename_axis("iterations")


def path_of(replay: Fit, published: Published, row: str, column: str) -> pd.DataFrame:
    """One cell, computed in successive windows of each chain; indexed by iteration."""
    whole, value = _whole(replay), published.rows[row][published.columns.index(column)]
    length = whole[replay.run.monitors[0]].shape[1]
    cuts = np.unique(np.linspace(0, length, _WINDOWS + 1).astype(int))
    paths = {
        f"chain {chain + 1}": [
            value
            + _misses(replay, published, {name: v[chain : chain + 1, first:last] for name, v in whole.items()})[
                row, column
            ]
            for first, last in pairwise(cuts)
        ]
        for chain in range(replay.run.chains)
    }
    return pd.DataFrame(paths, (cuts[:-1] + cuts[1:]) / 2 * replay.run.thin)
