"""One Markov chain: Hamiltonian transitions of the field, in turn with Metropolis moves of the hyperparameters."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import ceil, exp, pi

import numpy as np

from harness.arrays import Array
from harness.engines.hmc.hyper import Proposal
from harness.engines.hmc.kernel import State, transition
from harness.engines.hmc.laplace import Frame, Laplace, Mode, Target
from harness.engines.hmc.metric import Metric

MOST_STEPS = 256


@dataclass(frozen=True)
class Tuning:
    """All that the chains share. It changes in warm-up only."""

    target: Target
    metric: Metric
    laplace: Laplace
    reference: Mode
    proposal: Proposal | None = None  # if there are hyperparameters
    step: float = 0.5
    stride: float = 0.5

    def frame_for(self, position: Array) -> Frame | None:
        if self.proposal is None:
            return self.reference.frame
        return self.laplace.frame_at(self.reference, position[self.laplace.hyper])


class Chain:
    def __init__(self, tuning: Tuning, position: Array, rng: np.random.Generator) -> None:
        self.rng = rng
        self.counts: Counter[str] = Counter()
        self.retune(tuning, position)

    def retune(self, tuning: Tuning, position: Array) -> None:
        self.tuning, frame = tuning, tuning.frame_for(position)
        if frame is None:
            position = tuning.reference.frame.centre
        self.frame = frame or tuning.frame_for(position) or tuning.reference.frame
        self.state = self._evaluate(self.frame, tuning.metric.z(self.frame.white(position)))

    def move_field(self, step: float) -> float:
        """Returns the probability of acceptance. A quarter turn would give an independent draw of a normal."""
        time = min(pi * self.rng.uniform(0.4, 0.75 * self.tuning.metric.reach), MOST_STEPS * step)
        steps = ceil(time / step)
        outcome = transition(partial(self._evaluate, self.frame), self.state, time, steps, self.rng)
        self.state = outcome.state
        self.counts.update(transitions=1, divergences=outcome.diverged, steps=steps)
        return outcome.acceptance

    def move_hyper(self, stride: float) -> float:
        """Returns the mean probability of acceptance."""
        tuning, hyper = self.tuning, self.tuning.laplace.hyper
        if tuning.proposal is None:
            return 1
        acceptances = np.zeros(1 + len(hyper) // 2)
        for move in range(len(acceptances)):
            proposed, log_ratio = tuning.proposal(self.frame.centre[hyper], stride, self.rng)
            if frame := tuning.laplace.frame_at(tuning.reference, proposed):
                state = self._evaluate(frame, self.state.z)
                volume = self.frame.factor.log_determinant - frame.factor.log_determinant
                acceptances[move] = exp(min(0, state.value - self.state.value + volume + log_ratio))
                if self.rng.random() < acceptances[move]:
                    self.frame, self.state = frame, state
        return acceptances.mean()

    def draw(self, thin: int) -> Array:
        """The chain samples with soft walls. Seen only when inside them, it has exactly the model's posterior."""
        while thin:
            self.move_hyper(self.tuning.stride)
            self.move_field(self.tuning.step)
            thin -= self.state.inside
        return self.state.position

    def _evaluate(self, frame: Frame, z: Array) -> State:
        self.counts["gradients"] += 1
        metric = self.tuning.metric
        position = frame.position(metric.white(z))
        point = self.tuning.target(position)
        return State(z, point.value, metric.pull(frame.pull(point.gradient)) + z, position, point.inside)
