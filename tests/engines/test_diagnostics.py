import numpy as np
import pytest
from arviz_stats.base import array_stats as arviz
from scipy.signal import lfilter

from harness.engines.diagnostics import summarise


@pytest.mark.parametrize(("chains", "draws"), [(4, 500), (2, 101), (3, 9), (1, 200)])
def test_the_estimates_are_arvizs(chains, draws):
    rng = np.random.default_rng(draws)
    noise = rng.normal(size=(8, chains, draws))
    series = [lfilter([1], [1, -memory], noise[n]) for n, memory in enumerate([0, 0.5, 0.99, -0.7])]
    series += [noise[4].round(), noise[5] + np.arange(chains)[:, None], noise[6] / noise[7], 1e6 + 1e-3 * noise[0]]
    ours = summarise({"x": np.stack(series, -1)})
    for (_, row), values in zip(ours.iterrows(), series, strict=True):
        theirs = {
            "ess": arviz.ess(values, method="bulk"),
            "ess_tail": arviz.ess(values, method="tail", prob=(0.05, 0.95)),
            "mcse": arviz.mcse(values, method="mean"),
            "sd": values.std(ddof=1),
            "q97.5": np.quantile(values, 0.975),
        } | ({"rhat": arviz.rhat(values, method="rank")} if chains > 1 else {})
        assert row[list(theirs)].to_dict() == pytest.approx({key: float(v) for key, v in theirs.items()}, rel=1e-4)


def test_undefined_nodes_are_left_out_and_constants_have_no_rhat():
    values = np.random.default_rng(0).normal(size=(2, 50, 2, 2))
    values[..., 0, 1], values[..., 1, 0] = np.nan, 3 + 1e-16 * values[..., 1, 0]
    summary = summarise({"x": values, "s": values[..., 0, 0]})
    assert list(summary.index) == ["x[1,1]", "x[2,1]", "x[2,2]", "s"]
    assert list(summary["rhat"].isna()) == [False, True, False, False]


def test_chains_stuck_at_different_values_have_a_huge_rhat():
    assert summarise({"x": np.arange(4.0)[:, None].repeat(50, 1)})["rhat"].item() > 10


def test_a_tiny_parameter_is_still_diagnosed():
    assert summarise({"x": 1e-20 * np.random.default_rng(0).normal(size=(2, 200))})["ess"].item() > 100
