import numpy as np
import pytest
from scipy.stats import norm

import harness
from harness.errors import InputError

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def tight(mean_study, write):
    return write("tight.bug", mean_study.with_suffix(".bug").read_text().replace("0.01", "4"))


def test_a_model_file_runs_on_the_studys_data(mean_study, tight):
    result = harness.compare(mean_study, tight)
    mean = result.tables["posterior"].loc["mu", "mean"]
    assert mean["tight − mean"] == pytest.approx(10 / 8 - 10 / 4.01, abs=2.5 * mean["± tight"])
    assert result.diffs == {"tight": ["- vague <- 0.01", "+ vague <- 4"]}


def test_loo_is_the_exact_leave_one_out_score(write):
    y = np.random.default_rng(0).normal(1, size=30)
    model = write("m.bug", "model { prior <- 0.01; mu ~ dnorm(0, prior); for (i in 1:30) { y[i] ~ dnorm(mu, 1) } }")
    studies = [harness.load(model, data={"y": y}, prior=prior, name=str(prior), chains=2) for prior in (0.01, 100)]
    exact = [norm.logpdf(y, (y.sum() - y) / (29 + p), np.sqrt(1 + 1 / (29 + p))).sum() for p in (0.01, 100)]
    assert list(harness.compare(*studies).loo.frame["elpd"]) == pytest.approx(exact, abs=0.35)


def test_loo_is_withheld_when_the_observations_differ(mean_study):
    result = harness.compare(mean_study, harness.load(mean_study, data={"N": 2, "y": [0, 1]}))
    assert list(result.fits) == ["mean", "mean (2)"]
    assert result.loo.frame is None


def test_saved_runs_and_the_command_line(mean_study, tight, cli, tmp_path):
    harness.save(harness.fit(mean_study), tmp_path / "before")
    result = cli("compare", tmp_path / "before", tight, "--study", mean_study, "--out", tmp_path / "both")
    assert result.code == 0
    assert all(words in result.out for words in ("before (jags, converged)", "PSIS-LOO", "+ vague <- 4"))
    assert (tmp_path / "both" / "loo.csv").exists()


def test_an_unconverged_fit_shows_no_numbers(mean_study):
    hurried = harness.load(mean_study, time_limit=0.001, seed=78, name="hurried")
    result = harness.compare(mean_study, hurried, engine="jags", cache=False)
    assert (result.status, list(result.tables["posterior"].columns)) == (3, ["mean"])


def test_the_nodes_that_differ_are_shown_however_many_there_are(write, cli):
    text = "model { for (i in 1:60) { x[i] ~ dnorm(%s, 1); y[i] ~ dpois(exposure[i] * exp(x[i])) } }"
    models = write("a.bug", text % "0"), write("b.bug", text % "2 * equals(i, 55)")
    data = write("data.json", {"y": [0] + [2] * 59, "exposure": [0] + [1] * 59})
    shown = cli("compare", *models, "--data", data, "--set", "ess=200", "--set", "chains=2").out
    assert "x[55]" in shown
    assert "have a fixed likelihood" in shown


def test_one_source_is_too_few(mean_study):
    with pytest.raises(InputError, match="two or more"):
        harness.compare(mean_study)


def test_a_model_file_runs_on_a_saved_runs_data(mean_study, tight, tmp_path):
    harness.save(harness.fit(mean_study), tmp_path / "before")
    mean_study.with_suffix(".json").unlink()
    mu = harness.compare(tmp_path / "before", tight).fits["tight"].summary.loc["mu"]
    assert mu["mean"] == pytest.approx(10 / 8, abs=5 * mu["mcse"])


def test_loo_is_withheld_when_the_models_observe_different_cells(write):
    text = "model { mu ~ dnorm(0, 1); for (i in %s) { y[i] ~ dnorm(mu, 1) } }"
    models = write("a.bug", text % "1:3"), write("b.bug", text % "2:4")
    result = harness.compare(*models, settings={"data": {"y": [9, 1, 2, 3]}, "chains": 2})
    assert result.loo.frame is None


def test_loo_is_withheld_from_censored_data(write):
    text = "model { r ~ dgamma(%s, 1); for (i in 1:3) { t[i] ~ dexp(r); late[i] ~ dinterval(t[i], 2) } }"
    models = write("a.bug", text % 1), write("b.bug", text % 4)
    data = {"t": [1, 0.5, np.nan], "late": [0, 0, 1]}
    loo = harness.compare(*models, settings={"data": data, "chains": 2, "ess": 200}).loo
    assert loo.frame is None
    assert "censored" in loo.notes[0]


def test_loo_leaves_out_a_value_pinned_into_a_series_whatever_is_monitored(write):
    text = "model { m ~ dnorm(0, %s); for (t in 1:20) { x[t] ~ dnorm(m, 1); y[t] ~ dnorm(x[t], 1) } }"
    data = {"x": [0, *[np.nan] * 19], "y": np.linspace(-1, 1, 20)}
    settings = {"data": data, "monitor": "m", "chains": 2, "ess": 200}
    result = harness.compare(write("a.bug", text % 1), write("b.bug", text % 2), settings=settings)
    assert result.loo.notes[0].startswith("Scored on y.")
