"""Whether true values rank uniformly among posterior draws (Talts et al. 2018)."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from harness.arrays import Array

FALSE_ALARMS = 0.01
_SHAPES = ["draws too low", "draws too high", "draws too narrow", "draws too wide", "ranks uneven"]


def rank(truth: Array, draws: Array, rng: np.random.Generator) -> Array:
    """Each true value's place among its (draw, quantity) draws. Jitter breaks ties and makes it uniform on (0, 1)."""
    below, tied = (draws < truth).sum(0), (draws == truth).sum(0)
    return (below + rng.uniform(size=truth.shape) * (tied + 1)) / (len(draws) + 1)


def smallest_bias(fits: int, quantities: int) -> float:
    """The bias, in posterior sds, that `uniformity` catches nine times in ten."""
    return -(NormalDist().inv_cdf(FALSE_ALARMS / 6 / quantities) + NormalDist().inv_cdf(0.1)) / fits**0.5


def uniformity(ranks: pd.DataFrame) -> pd.DataFrame:
    """Exact tests of each column's location, spread and shape, worst first. `p` allows for all the tests made."""
    from scipy import stats

    count, scores = len(ranks), stats.norm.ppf(ranks.to_numpy())
    shift, squares = scores.sum(0) / np.sqrt(count), (scores**2).sum(0)
    one_sided = [
        stats.norm.sf(shift),
        stats.norm.cdf(shift),
        stats.chi2.sf(squares, count),
        stats.chi2.cdf(squares, count),
    ]
    shape = [stats.kstest(values, "uniform").pvalue for values in ranks.to_numpy().T]
    chances = np.array([*(2 * np.array(one_sided)), shape])
    adjusted = np.minimum(1, chances.min(0) * 3 * ranks.shape[1])
    tests = pd.DataFrame(
        {
            "50% covers": 100 * ((ranks - 0.5).abs() < 0.25).mean(),
            "90% covers": 100 * ((ranks - 0.5).abs() < 0.45).mean(),
            "p": adjusted,
            "fault": np.where(adjusted < FALSE_ALARMS, np.array(_SHAPES)[chances.argmin(0)], ""),
        }
    )
    return tests.iloc[chances.min(0).argsort(stable=True)].rename_axis("quantity")
