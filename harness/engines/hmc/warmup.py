"""Finding a frame, then tuning the chains in windows that double until nothing more is learnt."""

from dataclasses import dataclass, replace
from math import exp, log

import numpy as np
from numpy.random import Generator

from harness.arrays import Array
from harness.bugs.compiler.density import Density
from harness.bugs.compiler.program import Program
from harness.bugs.graph.terms import Indices
from harness.engines.hmc import starts
from harness.engines.hmc.banded import Structure
from harness.engines.hmc.chain import Chain, Tuning
from harness.engines.hmc.crew import Crew, Timed
from harness.engines.hmc.hyper import Proposal
from harness.engines.hmc.laplace import Laplace, Mode
from harness.engines.hmc.metric import Metric, learn, scale_between

_WINDOWS = (15, 30, 60, 120, 240)
_LAST_WINDOW = 15
_FIELD_ACCEPTANCE, _HYPER_ACCEPTANCE = 0.85, 0.3
_LONGEST_STEP = 1.3
_FIRST_STIFFNESS = 16.0
_SMALL = 500  # coordinates; a smaller model can afford more windows than it seems to need


@dataclass(frozen=True)
class Window:
    """One chain's transitions, and the step and stride that they settled on."""

    z: Array
    gradients: Array
    hyper: Array
    inside: float
    step: float
    stride: float


def warm_up(
    program: Program, density: Density, structure: Structure, hyper: Indices, crew: Crew, rngs: list[Generator]
) -> list[Chain]:
    soft = replace(density, stiffness=_FIRST_STIFFNESS)
    laplace = Laplace(Timed(soft, crew), structure, hyper)
    start = crew.do(lambda: starts.dispersed(program, laplace.target, rngs[0], first_reach=1e-3))
    mode = crew.do(lambda: _first_mode(laplace, start))
    if mode and not mode.point.inside:  # the mode is on a wall, where curvature says nothing of the scale
        laplace = replace(laplace, target=Timed(replace(density, barrier=1), crew))
        mode = crew.do(lambda: _first_mode(laplace, start))
    if mode is None:
        raise program.declined(program.priors[0].line, "the density has no curvature at the start")
    modes = starts.rival_modes(program, laplace, mode, crew, rngs)
    proposal = Proposal(mode.frame.centre[hyper], 0.5 * np.eye(len(hyper))) if len(hyper) else None
    tuning = Tuning(Timed(soft, crew), Metric.unit(len(structure.order)), laplace, modes[0], proposal)
    chains = crew.map(
        lambda i: Chain(tuning, starts.near(modes[i].frame, tuning.target, rngs[i]), rngs[i]), range(len(rngs))
    )
    _tune(chains, crew)
    return chains


def _first_mode(laplace: Laplace, start: Array) -> Mode | None:
    mode = laplace.mode(start, iterations=20 if len(laplace.hyper) else 100)
    return laplace.best_hyper(mode) if mode else None


def _tune(chains: list[Chain], crew: Crew) -> None:
    tuning = chains[0].tuning
    least = 120 if tuning.proposal else 60 if len(chains[0].state.z) < _SMALL else 30
    for length in _WINDOWS:
        windows = crew.map(lambda chain, length=length: _run(chain, length), chains)
        tuning, settled = crew.do(lambda windows=windows: _learn(chains[0].tuning, windows))
        crew.map(lambda chain, tuning=tuning: chain.retune(tuning, chain.state.position), chains)
        if settled and length >= least:
            break
    tuning = _paced(tuning, crew.map(lambda chain: _run(chain, _LAST_WINDOW), chains))
    for chain in chains:
        chain.tuning = tuning
        chain.counts.clear()


def _run(chain: Chain, length: int) -> Window:
    log_step, log_stride, states, paces = log(chain.tuning.step), log(chain.tuning.stride), [], []
    for number in range(length):
        gain = 2 * (number + 2) ** -0.6
        log_stride = min(log_stride + gain / 2 * (chain.move_hyper(exp(log_stride)) - _HYPER_ACCEPTANCE), 0)
        log_step = min(log_step + gain * (chain.move_field(exp(log_step)) - _FIELD_ACCEPTANCE), log(_LONGEST_STEP))
        states.append(chain.state)
        paces.append((log_step, log_stride))
    z, _, forces, positions, inside = map(np.array, zip(*states[length // 8 :], strict=True))
    step, stride = np.exp(np.mean(paces[length // 2 :], 0))
    return Window(z, forces - z, positions[:, chain.tuning.laplace.hyper], inside.mean(), step, stride)


def _paced(tuning: Tuning, windows: list[Window]) -> Tuning:
    step, stride = np.exp(np.log([(window.step, window.stride) for window in windows]).mean(0))
    return replace(tuning, step=step, stride=stride)


def _learn(tuning: Tuning, windows: list[Window]) -> tuple[Tuning, bool]:
    """Also says whether the tuning was already about right."""
    z, gradients = np.vstack([window.z for window in windows]), np.vstack([window.gradients for window in windows])
    before = tuning.metric
    metric = learn(before.white(z), before.unpull(gradients))
    settled = np.abs(np.log(scale_between(z, gradients))).max() < 0.35 and metric.reach < 1.5 * before.reach
    tuning = replace(_paced(tuning, windows), metric=metric)
    if tuning.proposal:
        proposal = Proposal.fitted(np.vstack([window.hyper for window in windows]), tuning.proposal)
        tuning = replace(tuning, proposal=proposal)
    if (inside := np.mean([window.inside for window in windows])) < 0.5:
        assert isinstance(tuning.target, Timed)
        density, growth = tuning.target.density, 16 if inside < 0.1 else 4
        target = replace(tuning.target, density=replace(density, stiffness=growth * density.stiffness))
        tuning, settled = replace(tuning, target=target, step=tuning.step / growth**0.5), False
    return tuning, settled
