"""Several JAGS chains at once, run until converged or replayed for a fixed length."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from harness.arrays import Draws
from harness.engines.diagnostics import MIN_DRAWS
from harness.engines.jags.chain import Chain
from harness.engines.job import Job, Progress
from harness.study import Replay

SAMPLING = "JAGS sampling"


class JagsChains:
    def __init__(self, chains: list[Chain], threads: ThreadPoolExecutor, progress: Progress) -> None:
        self.chains, self._threads, self._progress = chains, threads, progress
        self._at_least = MIN_DRAWS  # enough to name the worst node, however early the time limit comes

    def warm_up(self, adapt: int, burn_in: int, *, disperse: bool) -> None:
        self._each(lambda chain: chain.warm_up(adapt, burn_in, disperse=disperse), "JAGS warm-up", adapt + burn_in)

    def advance(self, draws: int, thin: int) -> Draws:
        at_least, self._at_least = min(draws, self._at_least), 0
        pieces = self._each(lambda chain: chain.take(draws, thin, at_least), SAMPLING, draws * thin)
        common = min(len(values) for piece in pieces for values in piece.values())
        return {name: np.stack([piece.pop(name)[:common] for piece in pieces]) for name in list(pieces[0])}

    def problem(self) -> str | None:
        return "the time limit cut warm-up short" if any(chain.cut_short for chain in self.chains) else None

    def facts(self) -> dict[str, Any]:
        return {"resumed": any(chain.resumed for chain in self.chains)}

    def _each[T](self, task: Callable[[Chain], T], label: str, sweeps: int) -> list[T]:
        before = sum(chain.sweeps for chain in self.chains)
        futures = [self._threads.submit(task, chain) for chain in self.chains]
        while True:
            finished, running = wait(futures, 0.2, FIRST_EXCEPTION)
            results = [future.result() for future in futures if future in finished]
            if not running:
                return results
            done = sum(chain.sweeps for chain in self.chains) - before
            self._progress(label, done / max(1, sweeps * len(self.chains)))


@contextmanager
def running(job: Job, count: int, folder: Path | None, deadline: float, progress: Progress) -> Iterator[JagsChains]:
    """Chains that keep a journal in `folder`. Leaving the block kills them, which frees their threads."""
    with ExitStack() as processes, ThreadPoolExecutor(count) as threads:
        chains = [processes.enter_context(Chain(job, number, folder, deadline)) for number in range(count)]
        try:
            yield JagsChains(chains, threads, progress)
        finally:
            for chain in chains:
                chain.worker.kill()


def replay(job: Job, plan: Replay, folder: Path | None, progress: Progress) -> tuple[Draws, dict[str, Any]]:
    """JAGS from its own starts, with the burn-in's draws kept too. Single precision is ample for so rough a run."""
    with running(job, plan.chains, folder, math.inf, progress) as chains:
        chains.warm_up(plan.adapt, 0, disperse=False)
        draws = chains.advance(plan.burnt_draws + plan.kept_draws, plan.thin)
        return {name: draws.pop(name).astype(np.float32) for name in list(draws)}, chains.facts()
