"""ArviZ's estimators (Vehtari et al. 2021), computed for thousands of nodes at once.

ArviZ takes one node at a time, which costs more than the sampling does. The tests hold these to its values.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from os import cpu_count
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.arrays import Array, Draws, node_name

COLUMNS = ["mean", "sd", "median", "q2.5", "q97.5", "mcse", "ess", "rhat", "ess_tail"]
MIN_DRAWS = 8
_BLOCK_VALUES = 100_000  # fits the processor's cache
_ROUNDING = 1e-13  # a sum that is constant on paper varies by less than this

type Positions = NDArray[np.intp]


def summarise(draws: Draws, only: Mapping[str, Positions] | None = None) -> pd.DataFrame:
    """One row for each defined node, or for the flat positions in `only`. Constant nodes have no ESS or R-hat."""
    frames = []
    for name, values in draws.items():
        positions = defined(values) if only is None else only[name]
        rows = by_node(lambda series, _: _summarise(series), values, positions).reshape(-1, len(COLUMNS))
        frames.append(labelled(name, values.shape[2:], positions, rows))
    return pd.concat(frames)


def labelled(name: str, shape: tuple[int, ...], positions: Positions, rows: Array) -> pd.DataFrame:
    nodes = pd.Index(node_names(name, shape, positions), dtype="str", name="quantity")
    return pd.DataFrame(rows, nodes, COLUMNS).assign(variable=name, position=positions)


def node_names(name: str, shape: tuple[int, ...], positions: Positions) -> list[str]:
    return [node_name(name, index) for index in indices(positions, shape)]


def indices(positions: Positions, shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    if not shape:
        return iter([()] * len(positions))
    return zip(*(axis.tolist() for axis in np.unravel_index(positions, shape)), strict=True)


def defined(values: Array) -> Positions:
    return np.flatnonzero(~np.isnan(values[:, :MIN_DRAWS]).all((0, 1)))


def by_node(statistic: Callable[[Array, slice], Array], values: Array, positions: Positions) -> Array:
    """Stack `statistic` over blocks shaped (node, chain, draw). It is also told which of `positions` it has."""
    flat = values.reshape(*values.shape[:2], -1)
    width = max(8, _BLOCK_VALUES // math.prod(values.shape[:2]))

    def block(first: int) -> Array:
        part = slice(first, first + width)
        with np.errstate(all="ignore"):
            return statistic(np.ascontiguousarray(flat[..., positions[part]].transpose(2, 0, 1), float), part)

    with ThreadPoolExecutor(cpu_count()) as threads:
        return np.concatenate(list(threads.map(block, range(0, len(positions), width))) or [np.empty(0)])


def is_rounding(flat: Array) -> NDArray[np.bool_]:
    """Which rows are zero on paper. What cancellation leaves is tiny and, unlike a tiny parameter, has few digits."""
    found = np.asarray(np.abs(flat[:, 0]) < _ROUNDING)
    rows = flat[found]
    found[found] = (np.abs(rows) < _ROUNDING).all(1) & ((rows.astype(np.float32) == rows).mean(1) > 0.9)
    return found


def is_constant(flat: Array) -> NDArray[np.bool_]:
    low, high = flat.min(1), flat.max(1)
    return is_rounding(flat) | (low == high) | (high - low < _ROUNDING * np.abs(high))


def _summarise(series: Array) -> Array:
    flat = series.reshape(len(series), -1)
    ordered = np.sort(flat)
    mean, sd = flat.mean(1), flat.std(1, ddof=1)
    median, lower, upper, low_tail, high_tail = (quantile(ordered, p) for p in (0.5, 0.025, 0.975, 0.05, 0.95))
    mixing = np.full((4, len(series)), np.nan)
    if series.shape[2] >= MIN_DRAWS:
        halves = split(series)
        scores = _normal_scores(halves)
        centre = median if halves.size == series.size else np.median(halves, (1, 2))
        rhat = np.fmax(_rhat(scores), _rhat(_normal_scores(np.abs(halves - centre[:, None, None]))))
        tail = np.minimum(*(ess(halves <= bound[:, None, None]) for bound in (low_tail, high_tail)))
        standard = (halves - mean[:, None, None]) / sd[:, None, None]
        mixing = np.array([sd / np.sqrt(ess(standard)), ess(scores), rhat, tail])
    mixing[:, is_constant(flat)] = [[0], [np.nan], [np.nan], [np.nan]]
    mixing[:, np.isnan(median)] = np.nan
    return np.column_stack([mean, sd, median, lower, upper, *mixing])


def quantile(ordered: Array, probability: float) -> Array:
    """As NumPy's, a row with any NaN has none."""
    below, fraction = divmod(probability * (ordered.shape[1] - 1), 1)
    low, high = ordered[:, int(below)], ordered[:, min(int(below) + 1, ordered.shape[1] - 1)]
    return np.select([np.isnan(ordered[:, -1]), low == high], [np.nan, low], low + fraction * (high - low))


def split(series: Array) -> Array:
    half = series.shape[2] // 2
    return np.concatenate([series[..., :half], series[..., -half:]], 1)


@lru_cache(4)
def _score_table(size: int) -> Array:
    """Blom's score for each whole and half rank."""
    ranks = 1 + np.arange(2 * size - 1) / 2
    return np.array(list(map(NormalDist().inv_cdf, (ranks - 3 / 8) / (size + 1 / 4))), np.float32)


def _normal_scores(series: Array) -> Array:
    size = series[0].size
    order = (series.reshape(-1, size).argsort() + size * np.arange(len(series))[:, None]).ravel()
    ordered = series.ravel()[order]
    starts_run = np.r_[True, ordered[1:] != ordered[:-1]]
    starts_run[::size] = True
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=series.size)
    scores = np.empty(series.size, np.float32)
    scores[order] = _score_table(size)[2 * (starts % size) + lengths - 1].repeat(lengths)  # ties share a mean rank
    return scores.reshape(series.shape)


def _rhat(series: Array) -> Array:
    draws = series.shape[2]
    between, within = series.mean(2).var(1, ddof=1), series.var(2, ddof=1).mean(1)
    return np.sqrt(between / within + (draws - 1) / draws)


def ess(series: NDArray) -> Array:
    """Effective sample sizes of (node, chain, draw) by Geyer's initial monotone sequence. Values near unit scale."""
    _, chains, draws = series.shape
    series = series.astype(np.float32)
    means = series.mean(2, keepdims=True)
    length = min(factor << ((2 * draws - 1) // factor).bit_length() for factor in (1, 3, 5))  # quick for the FFT
    spectrum = np.fft.rfft(series - means, length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(1)
    covariance = np.fft.irfft(power, length)[:, :draws].astype(float) / draws
    variance = covariance[:, :1] + (means.var(1, ddof=1) if chains > 1 else 0)
    with np.errstate(all="ignore"):
        correlation = 1 - (covariance[:, :1] * draws / (draws - 1) - covariance) / variance
    correlation[:, 0] = 1
    pairs = correlation[:, : (draws - 1) // 2 * 2].reshape(len(series), -1, 2)
    sums = pairs.sum(2)
    ends = sums <= 0
    ends[:, -1] = True
    last, node = ends.argmax(1), np.arange(len(series))
    kept = np.where(np.arange(sums.shape[1]) < last[:, None], np.minimum.accumulate(sums, 1), 0).sum(1)
    even = pairs[node, last, 0]
    time = 2 * kept - 1 + np.where((even > 0) | (sums[node, last] >= 0), even, 0)
    size = chains * draws
    return np.where(variance[:, 0] == 0, size, size / np.maximum(time, 1 / math.log10(size)))
