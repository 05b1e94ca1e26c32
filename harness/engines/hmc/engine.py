"""The engine as the shared sampling loop sees it."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from threading import Thread
from typing import Any

import numpy as np

from harness.arrays import Array, Draws
from harness.bugs.compiler.density import compile_density
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.sparsity import MAX_ENTRIES, find_sparsity, too_dense
from harness.bugs.compiler.values import Monitor
from harness.bugs.graph.terms import Indices
from harness.engines.converge import no_time_to_warm_up
from harness.engines.hmc import hyper
from harness.engines.hmc.banded import Structure, find_structure
from harness.engines.hmc.chain import Chain
from harness.engines.hmc.check import POINTS, check_density
from harness.engines.hmc.crew import Crew, OutOfTime
from harness.engines.hmc.warmup import warm_up
from harness.engines.jags import Oracle
from harness.engines.job import Job, Progress
from harness.errors import EngineError

_TOLERATED_DIVERGENCES = 0.002  # of all transitions
_CHECK_GRACE = 10.0  # seconds past the time limit, so that the draws made by then can be used
_COORDINATES_AT_ONCE = 4_000_000


def start(job: Job, deadline: float, progress: Progress) -> "HmcChains":
    """Compile, find the mode and warm up. Raises Declined for a model that only JAGS can run."""
    program = Program(job.model, job.data)
    monitor = Monitor(program, job.keep)
    *rngs, own_rng = np.random.default_rng(job.seed).spawn(job.sampling.chains + 1)
    crew = Crew(deadline, program.size)
    with ExitStack() as cleanup:
        oracle = cleanup.enter_context(Oracle(job.text, job.model.source, job.sampling.modules))
        try:
            progress("hmc: compiling")
            compiling = _in_background(lambda: compile_density(program), daemon=False)  # XLA crashes if cut short
            plan = _plan(program) if program.size else None
            density = compiling.result(deadline - time.monotonic())
            progress("hmc: warming up")
            chains = warm_up(program, density, *plan, job.inits, crew, rngs) if plan else []
            points = crew.map(lambda chain: [chain.draw(1) for _ in range(-(-POINTS // len(chains)))], chains)
        except (OutOfTime, TimeoutError):
            raise no_time_to_warm_up(job) from None
        checked = np.vstack(points)[:POINTS] if chains else np.zeros((1, 0))
        check_rng, running = own_rng.spawn(1)[0], cleanup.pop_all()

    def check() -> dict[str, float]:
        with running, np.errstate(all="ignore"):
            return check_density(oracle, program, density, job.data, job.keep, checked, check_rng)

    return HmcChains(chains, rngs, monitor, crew, _in_background(check, daemon=True))


def _plan(program: Program) -> tuple[Structure, Indices]:
    """The form of the field's Hessian, and the hyperparameters."""
    sparsity = find_sparsity(program)
    chosen = hyper.choose(sparsity.governed)
    sizes = [chart.coordinates.cells.size for chart in program.charts]
    structure = find_structure(sparsity.pattern, np.setdiff1d(np.arange(program.size), chosen), np.repeat(sizes, sizes))
    if structure.entries > MAX_ENTRIES:
        raise too_dense(program.source)
    return structure, chosen


def _in_background[T](work: Callable[[], T], daemon: bool) -> Future[T]:
    """The caller can stop waiting at a time limit or Ctrl-C. Only a daemon does not hold up the process's exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=daemon).start()
    return future


class HmcChains:
    """With no chains, no data depend on any unknown, and each draw is simulated afresh."""

    def __init__(
        self, chains: list[Chain], rngs: list[np.random.Generator], monitor: Monitor, crew: Crew, check: Future
    ) -> None:
        self.chains, self.rngs, self.monitor, self.crew, self.check = chains, rngs, monitor, crew, check

    def advance(self, draws: int, thin: int) -> Draws:
        kept: Draws = {read.name: np.empty((len(self.rngs), draws, *read.shape)) for read in self.monitor.wanted}
        batch = max(16, _COORDINATES_AT_ONCE // max(self.monitor.program.size, 1) // len(self.rngs))
        done = 0
        while done < draws:
            wanted = min(batch, draws - done)
            made = min(self.crew.map(lambda i: self._fill(i, kept, done, wanted, thin), range(len(self.rngs))))  # noqa: B023
            done += made
            if made < wanted:
                break
        try:  # no draw leaves unchecked
            self.check.result(max(self.crew.deadline - time.monotonic(), 0) + _CHECK_GRACE)
        except TimeoutError:
            raise EngineError("the time limit came before JAGS had checked the density; raise time_limit") from None
        return {name: values[:, :done] for name, values in kept.items()}

    def _fill(self, chain: int, kept: Draws, first: int, count: int, thin: int) -> int:
        positions: list[Array] = []
        with suppress(OutOfTime):
            for _ in range(count):
                positions.append(self.chains[chain].draw(thin) if self.chains else np.zeros(0))
        if positions:
            for name, values in self.monitor(np.array(positions), self.rngs[chain]).items():
                kept[name][chain, first : first + len(positions)] = values
        return len(positions)

    def problem(self) -> str | None:
        counts = self._counts()
        if counts["divergences"] <= _TOLERATED_DIVERGENCES * counts["transitions"]:
            return None
        return (
            f"{counts['divergences']:,} of {counts['transitions']:,} transitions diverged even in the finest steps, so "
            "part of the posterior may be missed; the density may have a jump, an edge or a very narrow funnel"
        )

    def facts(self) -> dict[str, Any]:
        facts = {"coordinates": self.monitor.program.size, "density_check": self.check.result()}
        if not self.chains:
            return facts
        tuning = self.chains[0].tuning
        return facts | {
            "whitening": "Hessian" if tuning.approximation else "draws",
            "hyperparameters": len(tuning.hyper),
            "step_size": float(tuning.step),
            **self._counts(),
        }

    def _counts(self) -> dict[str, int]:
        return {n: sum(getattr(chain, n) for chain in self.chains) for n in ("transitions", "steps", "divergences")}
