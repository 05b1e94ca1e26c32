import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.errors import InputError
from harness.fits.estimates import estimate
from harness.fits.plan import plan
from harness.inputs.subject import Subject

BRIEF = {"replay.adapt": 20, "replay.burn_in": 4, "replay.iterations": 16, "replay.thin": 2, "replay.chains": 1}


@pytest.mark.parametrize("mended", [False, True])
def test_draws_are_labelled_and_lack_the_overrun_rows(write, mended):
    text = harness.load("anchored").model_file.read_text()
    model = write("edit.bug", text.replace("discontinuity+1:", "(discontinuity+1):") if mended else text)
    fit = harness.fit(harness.load("anchored", model=model, **BRIEF), replay=True)
    walk = fit.posterior["posterior"]["walk"]
    assert (fit.label, walk.shape) == ("jags, replay", (1, 8, 807, 4))
    assert walk.sel(date="2013-09-07", party="Coalition").values == pytest.approx(0.4555)
    assert "Morgan" in fit.posterior["posterior"]["houseEffect"].coords["pollster"]


def test_only_days_are_trimmed(write):
    text = harness.load("zero-sum").model_file.read_text()
    model = write("edit.bug", text.replace("model {", "model { for (k in 1:9) { beta[k] ~ dnorm(0, 1) }"))
    assert plan(harness.load("zero-sum", model=model, monitor="beta")).job.keep["beta"] == (9,)


def test_batch_errors_are_the_true_ones():
    draws = {"x": np.random.default_rng(0).normal(size=(4, 1000, 40))}
    errors = estimate(Subject(data={}), draws, ("x",), mixed=True)["posterior"].error
    assert errors["mean"].mean() == pytest.approx(4000**-0.5, rel=0.15)
    assert errors["median"].mean() == pytest.approx(1.2533 * 4000**-0.5, rel=0.15)


def test_a_replays_error_is_the_spread_between_its_chains():
    found = estimate(Subject(data={}), {"x": np.array([[1.0] * 9, [3.0] * 9])}, ("x",), mixed=False)["posterior"]
    assert found.margin.at["x", "mean"] == pytest.approx(12.706, abs=0.001)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monitor": "mu,nu"}, "cannot monitor nu"),
        ({"monitor": "mu[1]"}, "whole variables"),
        ({"data": {}}, "N"),
        ({"data": {"N": 5, "y": [1, None, 3]}}, r"y has shape \[3\] in the data, but the model needs \[5\]"),
    ],
)
def test_what_cannot_be_fitted_is_named(mean_study, settings, message):
    with pytest.raises(InputError, match=message):
        harness.fit(harness.load(mean_study.with_suffix(".bug"), **{"data": {"N": 1, "y": [1]}} | settings))


def test_too_much_to_monitor_is_refused_before_sampling(write):
    with pytest.raises(InputError, match="the limit is 2 GB"):
        harness.fit(write("big.bug", "model { for (i in 1:500000) { x[i] ~ dnorm(0, 1) } }"))


def test_a_saved_run_opens_whole_without_its_study(mean_study, tmp_path):
    fit = harness.fit(mean_study)
    harness.save(fit, tmp_path / "saved")
    for suffix in (".toml", ".bug", ".json"):
        mean_study.with_suffix(suffix).unlink()
    opened = harness.open_run(tmp_path / "saved")
    assert (opened.text, opened.run) == (fit.text, fit.run)
    assert np.array_equal(opened.draws["mu"], fit.draws["mu"])
    pd.testing.assert_frame_equal(opened.tables["posterior"], fit.tables["posterior"])


def test_a_run_and_a_baseline_stored_in_format_1_open(tmp_path):
    stored = shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "stored")
    fit = harness.open_run(stored / "run")
    assert fit.summary.at["mu", "mean"] == pytest.approx(fit.tables["posterior"].at["mu", "mean"])
    assert harness.check(stored / "mean.toml").verdict == "same model"
    assert harness.check(harness.load(stored / "mean.toml", vague=4)).verdict == "changed"


def test_names_that_netcdf_or_numpy_use_are_fair_variables(write, tmp_path):
    model = write("names.bug", "model { chain ~ dnorm(0, 1); file ~ dnorm(0, 1); draw[1] ~ dnorm(0, 1) }")
    harness.save(harness.fit(harness.load(model, chains=2, ess=100)), tmp_path / "saved")
    assert set(harness.open_run(tmp_path / "saved").draws) == {"chain", "file", "draw"}


def test_a_folder_that_is_no_saved_run_is_refused(tmp_path):
    (tmp_path / "run.json").write_text("[]")
    with pytest.raises(InputError, match="not a whole saved run"):
        harness.open_run(tmp_path)
