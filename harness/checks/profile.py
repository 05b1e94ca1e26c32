"""A posterior in a few numbers a node, each with its Monte Carlo error, and the test of two such profiles.

Centre and spread are trimmed means and the tails are probabilities, so that errors hold for heavy tails too.
"""

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.engines.diagnostics import Positions, by_node, ess, is_rounding, split

TAIL = 0.025
FALSE_ALARMS = 0.01
SIZES = ["centre", "spread", "lower", "upper", "mean", "centre_error", "spread_error"]
TAILS = ["below", "above", "below_ess", "above_ess"]
_SPREAD_TO_SD = 1.323  # makes a normal's spread its standard deviation
_FREEDOM = 60  # estimated errors are noisy themselves, as if from this many batches


def measure(values: Array, positions: Positions, fences: Array | None = None) -> pd.DataFrame:
    """`below` and `above` are the mass beyond `fences` (node, 2): another profile's, or else the node's own."""
    rows = by_node(lambda series, part: _measure(series, None if fences is None else fences[part]), values, positions)
    return pd.DataFrame(rows.reshape(-1, 1 + len(SIZES) + len(TAILS)), columns=["unit", *SIZES, *TAILS])


def fences_of(profile: pd.DataFrame) -> Array:
    return np.column_stack([profile["lower"] - profile["unit"], profile["upper"] + profile["unit"]])


def _measure(series: Array, fences: Array | None) -> Array:
    series = np.clip(split(series), -1e150, 1e150)
    centre, centre_error, lower, upper = _trimmed_mean(series)
    spread, spread_error, *_ = _trimmed_mean(_SPREAD_TO_SD * np.abs(series - np.median(series, (1, 2), keepdims=True)))
    # Sizes are whole numbers of a unit far below their error, which keeps a stored profile small.
    scale = np.maximum(centre_error, 1e-10 * np.abs(centre))
    scale[(scale == 0) | is_rounding(series.reshape(len(series), -1))] = 1e-11
    unit = 10 ** (np.floor(np.log10(scale)) - 1)
    sizes = np.array([centre, spread, lower, upper, series.mean((1, 2)), centre_error, spread_error])
    sizes = np.round(sizes / unit) * unit
    low, high = (sizes[2] - unit, sizes[3] + unit) if fences is None else fences.T
    beyond = [series < low[:, None, None], series > high[:, None, None]]
    return np.column_stack([unit, *sizes, *(side.mean((1, 2)) for side in beyond), *map(ess, beyond)])


def _trimmed_mean(series: Array) -> tuple[Array, Array, Array, Array]:
    """Its error is that of the clipped values' mean (Tukey and McLaughlin 1963)."""
    lower, upper = np.quantile(series, [TAIL, 1 - TAIL], (1, 2), keepdims=True, method="inverted_cdf")
    clipped = np.clip(series, lower, upper)
    mean, sd = clipped.mean((1, 2), keepdims=True), clipped.std((1, 2), keepdims=True)
    error = sd.ravel() / np.sqrt(ess((clipped - mean) / np.where(sd > 0, sd, 1)))
    kept = 1 - 2 * TAIL
    return (mean - TAIL * (lower + upper)).ravel() / kept, error / kept, lower.ravel(), upper.ravel()


def differences(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Each node's four aspects: their `before`, `change` and z score. `new` is measured against `old`'s fences."""
    unit, aspects = np.maximum(old["unit"], new["unit"]), {}
    for aspect in ("centre", "spread"):
        error = np.sqrt(old[f"{aspect}_error"] ** 2 + new[f"{aspect}_error"] ** 2 + unit**2)
        aspects[aspect] = old[aspect], new[aspect] - old[aspect], (new[aspect] - old[aspect]) / error, error
    for aspect, bound, mass in (("lower tail", "lower", "below"), ("upper tail", "upper", "above")):
        # The arcsine gives a proportion the variance 1 / ESS, however small it is.
        shift = 2 * (np.arcsin(np.sqrt(new[mass])) - np.arcsin(np.sqrt(old[mass])))
        z, change = shift / np.sqrt(1 / old[f"{mass}_ess"] + 1 / new[f"{mass}_ess"]), new[bound] - old[bound]
        aspects[aspect] = old[bound], change, z, (change / z).abs()
        # A rare event's chance can change a lot and leave the quantile where it was. Its size then shows in the mean.
        hidden, change = change.abs() <= unit, new["mean"] - old["mean"]
        aspects[aspect] = tuple(part[~hidden] for part in aspects[aspect])
        aspects[f"mean ({aspect})"] = tuple(part[hidden] for part in (old["mean"], change, z, (change / z).abs()))
    frames = {
        name: pd.concat(parts, axis=1, keys=["before", "change", "z", "error"]) for name, parts in aspects.items()
    }
    return pd.concat(frames, names=["aspect"]).reset_index("aspect")


def critical_value(comparisons: int) -> float:
    """Bonferroni's, which holds however the nodes are correlated."""
    from scipy.special import stdtrit

    return float(-stdtrit(_FREEDOM, FALSE_ALARMS / 2 / max(comparisons, 1)))
