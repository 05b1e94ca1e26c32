import math
import os
import signal
import time

import numpy as np
import pytest

import harness
from harness.engines.jags import chain as chain_module
from harness.engines.jags import process, starts
from harness.engines.jags.chain import Chain
from harness.engines.jags.chains import running
from harness.errors import EngineError, InputError
from harness.fits.plan import plan


@pytest.fixture
def job(mean_study):
    return plan(harness.load(mean_study)).job


def quiet(*_):
    pass


def test_a_conjugate_posterior_is_found(mean_study):
    mu = harness.fit(mean_study, engine="jags").summary.loc["mu"]
    assert mu["mean"] == pytest.approx(10 / 4.01, abs=5 * mu["mcse"])
    assert mu["ess"] >= 1000


def test_one_seed_gives_the_same_draws_on_any_cores_and_slices(mean_study, monkeypatch):
    first = harness.fit(mean_study, engine="jags", cache=False).draws["mu"]
    monkeypatch.setattr(chain_module, "_SLICE_SECONDS", 0.001)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        second = harness.fit(mean_study, engine="jags", cache=False).draws["mu"]
    finally:
        os.sched_setaffinity(0, cores)
    other = harness.fit(harness.load(mean_study, seed=2), engine="jags").draws["mu"]
    assert np.array_equal(first, second)
    assert len({first[0, 0], first[1, 0], other[0, 0], other[1, 0]}) == 4


@pytest.mark.parametrize("thin", [3, 30])
def test_thinning_keeps_every_nth_draw_of_the_same_chain(job, thin):
    def draws(count, thin):
        with Chain(job, 0, None, math.inf) as chain:
            chain.warm_up(10, 10, disperse=False)
            return chain.take(count, thin)["mu"]

    assert np.array_equal(draws(5, thin), draws(5 * thin, 1)[::thin])


@pytest.mark.parametrize("prior", ["dnorm(3, 0.01)", "dunif(-30, 40)"])
def test_dispersed_starts_expose_a_second_mode(write, prior):
    model = write("modes.bug", f"model {{ x ~ {prior}; y ~ dnorm(x * x, 100); k ~ dbern(0.5); z ~ dnorm(k, 1) }}")
    job = plan(harness.load(model, data={"y": 25, "z": 0})).job
    typical, rng = {"x": np.array([3.0]), "k": np.array([0.0])}, np.random.default_rng(0)
    with Chain(job, 0, None, math.inf) as chain:
        found = [next(starts.candidates(job, typical, chain._prior_draw(["x", "k"], n), rng)) for n in range(2, 42)]
    assert {np.sign(start["x"].item()) for start in found} == {-1, 1}
    assert {start["k"].item() for start in found} == {0, 1}


def test_starts_differ_even_where_the_prior_cannot_be_drawn(write):
    model = write("vague.bug", "model { t ~ dgamma(1e-9, 1e-9); x ~ dnorm(0, t); y ~ dpois(exp(x)) }")
    job = plan(harness.load(model, data={"y": 1})).job
    typical = {"t": np.array([1.0]), "x": np.array([0.0])}
    first, second = (next(starts.candidates(job, typical, {}, np.random.default_rng(n))) for n in (1, 2))
    assert all(first[name] != second[name] for name in typical)
    assert min(first["t"], second["t"]) > 0


def test_deviance_can_be_monitored(mean_study):
    draws = harness.fit(harness.load(mean_study, monitor="mu,deviance")).draws
    expected = 4 * np.log(2 * np.pi) + ((draws["mu"][..., None] - [1, 2, 3, 4]) ** 2).sum(-1)
    assert draws["deviance"] == pytest.approx(expected)


def test_given_starts_are_used_chain_by_chain(write):
    model = write("modes.bug", "model { x ~ dnorm(0, 0.01); y ~ dnorm(x * x, 100) }")
    inits = [write("low.json", {"x": -20}), write("high.R", "x <- 20")]
    fit = harness.fit(harness.load(model, data={"y": 400}, inits=inits, chains=2, time_limit=2), engine="jags")
    assert list(fit.draws["x"].mean(1).round()) == [-20, 20]
    assert not fit.converged


def test_a_random_data_block_is_seeded_and_the_same_for_all_chains(write):
    model = write("fake.bug", "data { y ~ dnorm(0, 1e-4) }\nmodel { y ~ dnorm(mu, 1); mu ~ dnorm(0, 1e-8) }")
    fit = harness.fit(harness.load(model, chains=2), engine="jags")
    assert fit.converged
    assert fit.summary.at["mu", "mean"] == pytest.approx(fit.data["y"].item(), abs=5 * fit.summary.at["mu", "mcse"])
    assert plan(fit.study).job.data["y"] == fit.data["y"]


def test_missing_data_partly_defined_arrays_and_modules(write):
    model = write("gaps.bug", "model { for (i in 1:3) { y[i] ~ dnorm(b[2], 1) }\n b[2] ~ dnorm(0, 1) }")
    study = harness.load(model, data={"y": [1, np.nan, 3]}, monitor="b,y", modules="glm", chains=2)
    summary = harness.fit(study, engine="jags").summary
    assert list(summary.index) == ["b[2]", "y[1]", "y[2]", "y[3]"]
    assert summary.at["y[2]", "mean"] == pytest.approx(4 / 3, abs=5 * summary.at["y[2]", "mcse"])


@pytest.mark.parametrize(("blow", "message"), [(signal.SIGSEGV, "chain 2 crashed"), (signal.SIGSTOP, "chain 2 hung")])
def test_a_crashed_or_hung_chain_is_named_and_leaves_no_process(job, monkeypatch, blow, message):
    with pytest.raises(EngineError, match=message), running(job, 2, None, math.inf, quiet) as chains:
        chains.warm_up(10, 10, disperse=False)
        monkeypatch.setattr(process, "HANG_SECONDS", 5)
        chains.chains[1].worker.send_signal(blow)
        chains.advance(100, 1)
    assert all(chain.worker.poll() is not None for chain in chains.chains)


def test_a_journal_is_replayed_up_to_any_damage_and_then_continued(job, tmp_path, monkeypatch):
    monkeypatch.setattr(chain_module, "SAVE_SECONDS", 0)

    def draws(count):
        with Chain(job, 0, tmp_path / "journal", time.monotonic() + 60) as chain:
            chain.warm_up(10, 0, disperse=False)
            return chain.take(count, 1)["mu"], chain.resumed

    first, _ = draws(200)
    second, resumed = draws(300)
    assert resumed
    assert np.array_equal(second[:200], first)
    assert len(set(second)) == 300
    (tmp_path / "journal" / "0" / "1.npz").write_bytes(b"damaged")
    third, _ = draws(300)
    assert third[0] == first[0]
    assert third[1] != first[1]


def test_jagss_error_gives_the_line(write):
    model = write("bad.bug", "model {\n  p ~ dbeta(1, 1)\n  for (i in 1:2) {\n    y[i] ~ dbin(p, 10)\n  }\n}")
    with pytest.raises(InputError, match=r"(?s)bad.bug:4: JAGS says.*y\[2\].*inconsistent.*4 \| y\[i\] ~ dbin"):
        harness.fit(harness.load(model, data={"y": [3, 11]}))


def test_jagss_error_gives_the_poll_and_its_row(write):
    text = harness.load("zero-sum").model_file.read_text().replace("n[poll])", "n[poll] + equals(poll, 5))")
    with pytest.raises(InputError, match=r"(?s)edit.bug:7.*inconsistent.*au_polls.csv, row \d+"):
        harness.fit(harness.load("zero-sum", model=write("edit.bug", text)), engine="jags")
