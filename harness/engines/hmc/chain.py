"""One Markov chain: Hamiltonian transitions of the field, in turn with Metropolis moves of the hyperparameters."""

from dataclasses import dataclass, replace
from math import ceil, exp, pi

import numpy as np

from harness.arrays import Array
from harness.bugs.compiler.density import Point
from harness.bugs.graph.terms import Indices
from harness.engines.hmc.crew import Timed
from harness.engines.hmc.hyper import Proposal
from harness.engines.hmc.kernel import MOST_STEPS, Outcome, State, transition
from harness.engines.hmc.laplace import Frame, Laplace, Mode
from harness.engines.hmc.metric import Metric

_HALF_TURNS = (0.4, 0.75)  # a path's length: 0.5 gives an independent draw of a normal, and more offsets rejections


@dataclass(frozen=True)
class Tuning:
    """All that the chains share. It changes in warm-up only."""

    target: Timed
    metric: Metric
    frame: Frame  # serves every position unless there are hyperparameters
    approximation: tuple[Laplace, Mode] | None = None  # None if the mode misled
    proposal: Proposal | None = None  # None unless there are hyperparameters
    step: float = 0.5
    stride: float = 0.5
    inside: float = 1  # the share of steps that count towards a path's length

    @property
    def hyper(self) -> Indices:
        return self.approximation[0].hyper if self.approximation else np.zeros(0, int)

    def frame_at(self, hyper: Array) -> Frame | None:
        if not (self.approximation and self.proposal):
            return self.frame
        laplace, reference = self.approximation
        return laplace.frame_at(reference, hyper)


@dataclass(frozen=True)
class Whitened:
    """The posterior of the field in the coordinates that the kernel works in."""

    target: Timed
    frame: Frame
    metric: Metric

    def state(self, z: Array) -> State:
        position = self.frame.position(self.metric.white(z))
        point = self.target(position)
        return State(z, point.value, self._pull(point) + z, position, point.passed)

    def normals(self, state: State) -> Array:
        return np.nan_to_num([self._pull(self.target(state.position, wall)) for wall in state.passed]).T

    def _pull(self, point: Point) -> Array:
        return self.metric.pull(self.frame.pull(point.gradient))


class Chain:
    def __init__(self, tuning: Tuning, position: Array, rng: np.random.Generator) -> None:
        self.rng = rng
        self.transitions = self.steps = self.divergences = 0
        self.retune(tuning, position)

    def retune(self, tuning: Tuning, position: Array) -> None:
        self.tuning, frame = tuning, tuning.frame_at(position[tuning.hyper])
        if frame is None:
            frame, position = tuning.frame, tuning.frame.centre
        self.space = Whitened(tuning.target, frame, tuning.metric)
        self.state = self.space.state(tuning.metric.z(frame.white(position)))

    def move_field(self, step: float) -> Outcome:
        time = min(pi * self.rng.uniform(*_HALF_TURNS) * self.tuning.inside, MOST_STEPS * step)
        steps = min(ceil(time / step), MOST_STEPS)
        outcome = transition(self.space, self.state, time, steps, self.rng)
        self.state = outcome.state
        self.transitions += 1
        self.steps += steps
        self.divergences += outcome.diverged
        return outcome

    def move_hyper(self, stride: float) -> float:
        """Returns the mean probability of acceptance."""
        tuning = self.tuning
        if tuning.proposal is None:
            return 1
        acceptances = np.zeros(1 + len(tuning.hyper) // 2)
        for move in range(len(acceptances)):
            proposed, log_ratio = tuning.proposal(self.state.position[tuning.hyper], stride, self.rng)
            if not (frame := tuning.frame_at(proposed)):
                continue
            space = replace(self.space, frame=frame)
            state = space.state(self.state.z)
            if not len(state.passed):
                volume = self.space.frame.factor.log_determinant - frame.factor.log_determinant
                acceptances[move] = exp(min(0, state.value - self.state.value + volume + log_ratio))
                if self.rng.random() < acceptances[move]:
                    self.space, self.state = space, state
        return acceptances.mean()

    def draw(self, thin: int) -> Array:
        for _ in range(thin):
            self.move_hyper(self.tuning.stride)
            self.move_field(self.tuning.step)
        return self.state.position
