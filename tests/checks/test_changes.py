import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import binom

from harness.checks.baseline import baseline_of, read_baseline, write_baseline
from harness.checks.changes import find_changes
from harness.errors import InputError
from harness.fits.fit import Fit
from harness.fits.sampling import Run
from harness.inputs.subject import Subject
from harness.study import load

DATES = pd.date_range("2020-01-01", periods=40)


def fit_of(values, **subject):
    run = Run.model_construct(engine="jags", seed=1, monitors=("x",))
    return Fit(load("zero-sum"), Subject(data={}, **subject), "model { x <- 1 }", {}, run, {"x": values}, None)


def tracker(values, dates=DATES):
    coords = {"date": dates, "party": pd.Index(["Red", "Blue"])}
    return fit_of(values, dims={"x": ("date", "party")}, coords=coords, percentages=("x",))


def noise(seed, *shape, draws=500):
    return np.random.default_rng(seed).normal(size=(4, draws, *shape))


def test_false_alarms_are_rare_whatever_the_distribution():
    def awkward(seed):
        z = lfilter([0.8], [1, -0.6], noise(seed, 8), axis=1).transpose(2, 0, 1)
        kinds = [
            z[0],
            z[1] / z[2],
            np.exp(3 * z[3]),
            z[4] > 0,
            z[5] > 1.96,
            z[6].round(),
            (z[7] + 0.1) - 0.1 - z[7],
            0 * z[0] + 1 / 3,
        ]
        return fit_of(np.stack(kinds, -1))

    runs = 60
    verdicts = [find_changes(baseline_of(awkward(2 * n)), awkward(2 * n + 1)).verdict for n in range(runs)]
    assert runs - verdicts.count("unchanged") <= binom.isf(0.001, runs, 0.01)


@pytest.mark.parametrize(
    ("edit", "aspect"),
    [
        (lambda z: z + 0.3, "centre"),
        (lambda z: z * 1.3, "spread"),
        (lambda z: np.minimum(z, 1.8), "upper tail"),
    ],
)
def test_centre_spread_and_tails_are_each_watched(edit, aspect):
    changes = find_changes(baseline_of(fit_of(noise(0, draws=2000))), fit_of(edit(noise(0, draws=2000))))
    assert (changes.verdict, list(changes.largest["aspect"])) == ("changed", [aspect])


def test_a_rare_event_is_sized_by_its_mean():
    never, rarely = 0 * noise(0, draws=2000), 1000.0 * (noise(1, draws=2000) > 2.2)
    changes = find_changes(baseline_of(fit_of(never)), fit_of(rarely), tolerance=1)
    assert (changes.verdict, changes.largest["aspect"].item()) == ("changed", "mean (upper tail)")


def test_a_tiny_node_is_judged_at_its_own_scale():
    assert find_changes(baseline_of(fit_of(1e-20 * noise(0))), fit_of(2e-20 * noise(1))).verdict == "changed"


def test_a_constant_that_changes_is_caught():
    baseline = baseline_of(fit_of(0 * noise(0) + 5))
    assert find_changes(baseline, fit_of(0 * noise(0) + 5.0001)).verdict == "changed"


def test_changes_are_told_by_party_and_date_range_in_points():
    edited = 0.4 + 0.01 * noise(1, 40, 2)
    edited[:, :, 10:20, 1] += 0.025
    changes = find_changes(baseline_of(tracker(0.4 + 0.01 * noise(0, 40, 2))), tracker(edited))
    assert list(changes.largest.index) == ["x[2020-01-11 to 2020-01-20, Blue]"]
    assert changes.largest["change"].item() == pytest.approx(2.5, abs=5 * changes.largest["error"].item())


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.5, "changed"), (1, "inconclusive"), (2, "unchanged")])
def test_a_tolerance_ignores_small_changes(tolerance, verdict):
    assert find_changes(baseline_of(fit_of(noise(0))), fit_of(noise(1) + 1), tolerance).verdict == verdict


def test_unchanged_says_what_could_have_been_missed():
    changes = find_changes(baseline_of(fit_of(noise(0))), fit_of(noise(0) + 0.02))  # or 1 seed in 100 is an alarm
    assert changes.verdict == "unchanged"
    assert 0.02 < changes.could_miss["x"] < 0.25


def test_nodes_are_matched_by_label():
    trend = np.arange(45)[:, None]
    values = noise(0, 45, 2) + trend
    baseline = baseline_of(tracker(values[:, :, 5:]))
    longer = find_changes(baseline, tracker(values, pd.date_range(end=DATES[-1], periods=45)))
    assert (longer.verdict, longer.came) == ("unchanged", {"x": 10})
    shorter = find_changes(baseline, tracker(values[:, :, 5:35], DATES[:30]))
    assert (shorter.verdict, shorter.went) == ("changed", {"x": 20})


def test_a_baseline_survives_its_file_and_damage_is_named(tmp_path):
    values = noise(0, 3)
    values[..., 1] = np.nan
    baseline, path = baseline_of(fit_of(values)), tmp_path / "b.json"
    write_baseline(baseline, path)
    assert read_baseline(path) == baseline
    path.write_text(path.read_text().replace("null,", ""))
    with pytest.raises(InputError, match="damaged"):
        read_baseline(path)
