"""Threads for the chains, and the clock that stops them."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from harness.arrays import Array
from harness.bugs.compiler.density import Density, Point

_WORTH_THREADS = 1000  # coordinates; with fewer, threads only queue for the interpreter's lock


class OutOfTime(Exception):
    pass


class Crew:
    def __init__(self, deadline: float, coordinates: int) -> None:
        self.deadline = deadline
        self.threads = cpu_count() if coordinates >= _WORTH_THREADS else 1
        # One thread at a time runs Python, while the others run XLA. Without this they trade the interpreter's lock
        # at every NumPy call, and two are no faster than one.
        self.baton = Lock()
        self._libraries = ThreadpoolController()

    def map[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Each item has its own random numbers and BLAS has one thread, so no result depends on the cores."""

        def quietly(item: T) -> R:
            with self.baton, np.errstate(all="ignore"):  # paths may run to infinity, and are then refused
                return work(item)

        with self._libraries.limit(limits=1), ThreadPoolExecutor(self.threads) as pool:
            try:
                return list(pool.map(quietly, items))
            except BaseException:  # Ctrl-C too: the other threads stop at their next gradient
                self.deadline = 0
                raise

    def do[R](self, work: Callable[[], R]) -> R:
        return self.map(lambda _: work(), [None])[0]


@dataclass(frozen=True)
class Timed:
    """Every phase spends its time on gradients, so this is the one place that needs to watch the clock.

    Call it only from work that the crew runs.
    """

    density: Density
    crew: Crew

    def __call__(self, coordinates: Array, wall: int = -1) -> Point:
        if time.monotonic() >= self.crew.deadline:
            raise OutOfTime
        self.crew.baton.release()
        try:
            return self.density(coordinates, wall)
        finally:
            self.crew.baton.acquire()
