import numpy as np
import pandas as pd
import pytest

import harness
from harness.checks import drift

# From a sampler that shares no code with ours: from, then to, for Coalition, Labor, Greens and Other.
REFERENCE = {
    "zero-sum": [38.50, 36.80, 14.57, 10.13, 44.11, 33.53, 12.59, 9.76],
    "anchored": [39.62, 36.43, 13.09, 10.85, 45.22, 33.18, 11.13, 10.45],
    "refactored": [38.56, 36.55, 13.50, 11.39, 42.71, 33.22, 12.28, 11.78],
}
REFERENCE_MCSE = 0.02
BRIEF = {"replay.adapt": 100, "replay.burn_in": 40, "replay.iterations": 200, "replay.thin": 10}


@pytest.fixture(scope="module")
def converged():
    return harness.reproduce(*REFERENCE, engine="hmc")


@pytest.mark.parametrize("name", REFERENCE)
def test_converged_tables_are_the_reference_ones(converged, name):
    found = converged.fits[name, "converged"].estimates["movement"]
    ours, error = (frame[["from", "to"]].to_numpy().T.ravel() for frame in (found.table.frame, found.error))
    assert error.max() < 0.08
    assert (np.abs(ours - REFERENCE[name]) < 4.5 * np.hypot(error, REFERENCE_MCSE)).all()


def test_only_the_declared_gap_differs_and_the_claim_holds(converged):
    verdicts = converged.verdicts
    differing = verdicts[verdicts["verdict"] == "differs"]
    assert (converged.status, set(differing["study"]), set(differing["gap"])) == (0, {"anchored"}, {"held"})
    assert converged.claims[0][1].at["converged", "verdict"] == "holds"


def test_zero_sums_draws_differ_from_the_anchored_table(converged):
    table = harness.load("anchored").published[0].model_copy(update={"gaps": ()})
    result = harness.reproduce(harness.load("zero-sum", published=[table]), engine="hmc")
    assert result.status == 1
    assert set(result.verdicts.query("row == 'Coalition' and column != 'movement'")["verdict"]) == {"differs"}


def test_a_very_short_run_is_inconclusive():
    result = harness.reproduce(harness.load("zero-sum", replay=None, time_limit=1, chains=2), engine="jags")
    assert (result.status, set(result.verdicts["verdict"])) == (3, {"inconclusive"})


def test_lint_finds_the_prior_that_the_posterior_piles_against(converged):
    def piled(name):
        return [found for found in harness.lint(name, fit=True, engine="hmc") if found.code == "prior-pile-up"]

    assert any("beta[3], beta[4]" in finding.message and "250" in finding.message for finding in piled("refactored"))
    assert not piled("anchored")


def test_lint_judges_a_prior_at_the_constants_that_were_fitted(write):
    model = write("m.bug", "model { top <- 100; mu ~ dunif(1, top); y ~ dnorm(mu, 1) }")
    findings = harness.lint(harness.load(model, data={"y": 12}, top=8), fit=True)
    assert [finding.code for finding in findings] == ["prior-pile-up"]


def test_a_replay_is_shown_beside_the_converged_fit(converged, cli, tmp_path):
    settings = [part for key, value in BRIEF.items() for part in ("--set", f"{key}={value}")]
    result = cli("reproduce", "anchored", *settings, "--set", "replay.chains=2", "--out", tmp_path)
    assert result.out.index("hmc, converged") < result.out.index("jags, replay")
    verdicts = pd.read_csv(tmp_path / "verdicts.csv")
    assert ",".join(verdicts.columns) == "study,fit,table,row,column,published,ours,error,verdict"
    assert verdicts["fit"].value_counts().to_dict() == {"converged": 12, "replay": 12}
    assert (tmp_path / "movement.csv").read_text().startswith("party,from,to,movement\nCoalition,39.")
    report = (tmp_path / "report.html").read_text()
    assert all(words in report for words in ("length is our choice", "author doubted", "chains against the published"))


def test_other_lengths_include_our_own():
    fit = harness.fit(harness.load("anchored", **BRIEF | {"replay.chains": 2}), replay=True)
    published = fit.study.published[0]
    worst = (drift.ours_of(published, fit.tables["movement"]) - pd.Series(published.cells)).abs().max()
    lengths = drift.other_lengths(fit, published)["difference"].abs()
    assert lengths["40 burn-in, 200 kept (ours)"] == pytest.approx(worst)
    assert lengths.nunique() > 1


@pytest.mark.slow
def test_no_cell_of_a_full_replay_differs():
    result = harness.reproduce(*REFERENCE, engine="jags")
    assert len(result.verdicts) == 24
    assert "differs" not in set(result.verdicts["verdict"])
