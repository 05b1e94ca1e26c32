"""Finding a frame, then tuning the chains in windows that double until nothing more is learnt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import exp, log, pi

import numpy as np
from numpy.random import Generator

from harness.arrays import Array, Data
from harness.bugs.compiler.density import Density
from harness.bugs.compiler.program import Program
from harness.bugs.graph.terms import Indices
from harness.engines.hmc import starts
from harness.engines.hmc.banded import Structure
from harness.engines.hmc.chain import Chain, Tuning
from harness.engines.hmc.crew import Crew, Timed
from harness.engines.hmc.hyper import Proposal
from harness.engines.hmc.kernel import MOST_STEPS
from harness.engines.hmc.laplace import Laplace, plain_frame
from harness.engines.hmc.metric import Metric, learn, scales_of
from harness.errors import Declined

_WINDOWS = (15, 30, 60, 120, 240)
_LAST_WINDOW = 15
_FIELD_ACCEPTANCE, _HYPER_ACCEPTANCE = 0.9, 0.3
_INSIDE = 0.75  # the share of steps below which bounces mostly retrace the path
_LONGEST_STEP = 1.3
_SETTLED = 0.6  # the largest change in the logarithm of a scale
_MISLED = 50  # steps for a draw, beyond which ignoring the mode is tried too
_HOPELESS = 2 * MOST_STEPS
_MOST_STORED = 10_000_000  # coordinates of all the draws in a window
_SMALL = 500  # coordinates; a smaller model can afford more windows than it seems to need


@dataclass(frozen=True)
class Window:
    """One chain's transitions."""

    z: Array
    gradients: Array
    hyper: Array
    pace: Array  # the logarithms of the step, the stride and the share inside walls that they settled on


def warm_up(
    program: Program,
    density: Density,
    structure: Structure,
    hyper: Indices,
    inits: Sequence[Data],
    crew: Crew,
    rngs: list[Generator],
) -> list[Chain]:
    target = Timed(density, crew)
    laplace = Laplace(target, structure, hyper)
    centres = [starts.centre(program, given) for given in inits] or [program.start]
    start = crew.do(lambda: starts.dispersed(program, target, centres[0], rngs[0], starts.CLOSE))
    mode = crew.do(lambda: laplace.search(start))
    if mode and crew.do(partial(laplace.is_blocked, mode)):  # on a wall, curvature says nothing of the scale
        laplace = replace(laplace, target=Timed(replace(density, barrier=True), crew))
        mode = crew.do(lambda: laplace.search(start))

    candidates = []
    if mode:
        modes = starts.rival_modes(program, laplace, mode, centres, crew, rngs)
        proposal = Proposal(mode.frame.centre[hyper], 0.5 * np.eye(len(hyper))) if len(hyper) else None
        tuning = Tuning(target, Metric.unit(len(structure.order)), modes[0].frame, (laplace, modes[0]), proposal)
        candidates.append(_begin(tuning, lambda i: starts.near(modes[i].frame, target, rngs[i]), crew, rngs))
    if not candidates or _cost(candidates[0]) > _MISLED:
        tuning = Tuning(target, Metric.unit(program.size), plain_frame(start), step=0.1)
        candidates.append(_begin(tuning, lambda i: starts.dispersed(program, target, start, rngs[i]), crew, rngs))
    chains = min(candidates, key=_cost)

    least = 120 if chains[0].tuning.proposal else 60 if program.size < _SMALL else 0
    longest = max(_WINDOWS[1], _MOST_STORED // (program.size * len(chains)))
    for length in _WINDOWS[1:]:
        settled = _window(chains, min(length, longest), crew)
        if _cost(chains) > _HOPELESS:
            raise Declined(
                f"{program.source}: hmc finds no step size that suits this density; it may jump, as step() or ifelse() "
                "of an unknown can make it, or have very narrow funnels"
            )
        if settled and length >= least:
            break
    tuning = _paced(chains[0].tuning, crew.map(partial(_run, length=_LAST_WINDOW), chains))
    for chain in chains:
        chain.tuning = tuning
        chain.transitions = chain.steps = chain.divergences = 0
    return chains


def _begin(tuning: Tuning, start: Callable[[int], Array], crew: Crew, rngs: list[Generator]) -> list[Chain]:
    chains = crew.map(lambda i: Chain(tuning, start(i), rngs[i]), range(len(rngs)))
    _window(chains, _WINDOWS[0], crew)
    return chains


def _cost(chains: list[Chain]) -> float:
    """About how many steps an independent draw takes."""
    return pi / 2 / chains[0].tuning.step


def _window(chains: list[Chain], length: int, crew: Crew) -> bool:
    windows = crew.map(partial(_run, length=length), chains)
    tuning, settled = crew.do(lambda: _learn(chains[0].tuning, windows))
    crew.map(lambda chain: chain.retune(tuning, chain.state.position), chains)
    return settled


def _run(chain: Chain, length: int) -> Window:
    log_step, log_stride, states, paces = log(chain.tuning.step), log(chain.tuning.stride), [], []
    timid = True  # until a path shows some error, the step may be far too short
    for number in range(length):
        gain = 2 * (number + 2) ** -0.6
        log_stride = min(log_stride + gain / 2 * (chain.move_hyper(exp(log_stride)) - _HYPER_ACCEPTANCE), 0)
        outcome = chain.move_field(exp(log_step))
        success = outcome.acceptance * min(1, outcome.inside / _INSIDE)
        timid = timid and success > 0.98
        log_step = min(log_step + (0.5 if timid else gain * (success - _FIELD_ACCEPTANCE)), log(_LONGEST_STEP))
        states.append(outcome.state)
        paces.append((log_step, log_stride, log(outcome.inside)))
    kept = states[length // 8 :]
    z, forces = np.array([state.z for state in kept]), np.array([state.force for state in kept])
    hyper = np.array([state.position[chain.tuning.hyper] for state in kept])
    return Window(z, forces - z, hyper, np.mean(paces[length // 2 :], 0))


def _paced(tuning: Tuning, windows: list[Window]) -> Tuning:
    step, stride, inside = np.exp(np.median([window.pace for window in windows], 0)).tolist()
    return replace(tuning, step=step, stride=stride, inside=inside)


def _learn(tuning: Tuning, windows: list[Window]) -> tuple[Tuning, bool]:
    """Also says whether the scales were already about right."""
    z, gradients = np.vstack([window.z for window in windows]), np.vstack([window.gradients for window in windows])
    metric = learn(tuning.metric.white(z), tuning.metric.unpull(gradients))
    tuning = replace(_paced(tuning, windows), metric=metric)
    if tuning.proposal:
        proposal = Proposal.fitted(np.vstack([window.hyper for window in windows]), tuning.proposal)
        tuning = replace(tuning, proposal=proposal)
    return tuning, bool(np.abs(np.log(scales_of(z, gradients))).max() < _SETTLED)
