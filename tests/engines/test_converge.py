import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from harness.engines.converge import until_converged
from harness.fits.plan import plan
from harness.study import load


class Autoregressive:
    """Chains of a standard normal, in which the node `slow` has a long memory."""

    def __init__(self, nodes=1, slow=0, memory=0.0, start=0.0, complaint=None):
        self.rng, self.state = np.random.default_rng(1), np.full((2, 1), start)
        self.nodes, self.slow, self.memory, self.complaint = nodes, slow, memory, complaint

    def advance(self, draws, thin):
        memory, values = self.memory**thin, self.rng.normal(size=(2, draws, self.nodes))
        values[..., self.slow], _ = lfilter(
            [math.sqrt(1 - memory**2)], [1, -memory], values[..., self.slow], zi=memory * self.state
        )
        self.state = values[:, -1:, self.slow]
        return {"mu": values}

    def problem(self):
        return self.complaint


@pytest.fixture
def run(mean_study):
    job = plan(load(mean_study)).job
    return lambda chains, deadline=math.inf: until_converged(
        chains, replace(job, keep={"mu": (chains.nodes,)}), deadline, lambda *_: None
    )


def test_one_slow_node_among_many_is_found_and_waited_for(run):
    sample = run(Autoregressive(nodes=600, slow=333, memory=0.5))
    assert sample.problem is None
    assert sample.summary["ess"].idxmin() == "mu[334]"
    assert sample.summary["ess"].min() >= 1000


def test_a_slow_chain_is_thinned_so_that_memory_stays_bounded(run):
    sample = run(Autoregressive(memory=0.995))
    assert sample.problem is None
    assert sample.thin > 16
    assert sample.draws["mu"].size <= 8000


def test_late_burn_in_is_dropped(run):
    summary = run(Autoregressive(memory=0.98, start=1e6)).summary.iloc[0]
    assert summary["sd"] == pytest.approx(1, abs=5 / math.sqrt(2 * summary["ess"]))


def test_the_time_limit_names_the_worst_node(run):
    assert "the worst node is mu[3]: R-hat" in run(Autoregressive(nodes=5, slow=2, memory=0.99), deadline=0).problem


def test_an_engines_own_complaint_stands(run):
    assert run(Autoregressive(complaint="divergences")).problem == "divergences"
