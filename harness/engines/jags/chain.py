"""One JAGS chain, driven in short slices so that it can report, save itself and stop."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from harness.arrays import Data, Pooled
from harness.engines.jags import starts
from harness.engines.jags.forward import simulate
from harness.engines.jags.journal import Journal
from harness.engines.jags.process import Process, Refused
from harness.engines.job import Job

SAVE_SECONDS = 5.0
_SLICE_SECONDS = 0.5


class Chain(Process):
    """Its draws depend on the seed and its number, never on the slices or the other chains."""

    def __init__(self, job: Job, number: int, folder: Path | None, deadline: float) -> None:
        super().__init__(job.text, job.sampling.modules, f"JAGS chain {number + 1}")
        self.job, self.number, self.deadline = job, number, deadline
        self.journal = Journal(folder and folder / str(number))
        self.sweeps = 0  # done or recovered, for the progress bar
        self.resumed = self.cut_short = False
        self._burnt = 0
        self._recovered: list[Pooled] = []
        self._unsaved: list[Pooled] = []
        self._saved_at, self._seconds_a_sweep = time.monotonic(), _SLICE_SECONDS

    def warm_up(self, adapt: int, burn_in: int, *, disperse: bool) -> None:
        self._recovered = self.journal.recover()
        self.resumed, self._burnt = bool(self.journal.state), self.journal.burnt
        self._start(disperse)
        # JAGS does not export its samplers' tuning, so a resumed chain adapts again.
        adapted = self._sliced(adapt, 1, lambda sweeps: self.ask("update", sweeps=sweeps))
        self.ask("draw", shapes=dict(list(self.job.keep.items())[:1]), draws=1, thin=1)  # a monitor ends adaptation
        self.sweeps += self._burnt
        self._sliced(burn_in - self._burnt, 1, self._burn)
        self.cut_short = adapted < adapt or self._burnt < burn_in

    def take(self, draws: int, thin: int, at_least: int = 0) -> Pooled:
        """The next draws, from the journal while it lasts."""
        pieces = []
        while self._recovered and draws:
            piece = self._recovered.pop(0)
            if _length(piece) > draws:
                self._recovered.insert(0, {name: values[draws:] for name, values in piece.items()})
            pieces.append({name: values[:draws] for name, values in piece.items()})
            draws -= _length(pieces[-1])
            self.sweeps += _length(pieces[-1]) * thin

        def draw(count: int) -> None:
            pieces.append(self.ask("draw", None, self._patience(thin), shapes=self.job.keep, draws=count, thin=thin))
            if self.journal.folder and not self.cut_short:
                self._unsaved.append(pieces[-1])
                self._save_if_due()

        self._sliced(draws, thin, draw)
        if (missing := at_least - sum(map(_length, pieces))) > 0:
            draw(missing)
        if self._unsaved and time.monotonic() >= self.deadline:
            self._save()
        return _joined(pieces) if pieces else {name: np.empty((0, *shape)) for name, shape in self.job.keep.items()}

    def _start(self, disperse: bool) -> None:
        job = self.job
        rng = np.random.default_rng([job.seed, self.number, self.journal.entries])
        seed = int(rng.integers(2, 2**31))

        def compile_from(inits: Data) -> None:
            self.compile(job.data, inits, seed, run_data_block=job.run_data_block, timeout=job.sampling.time_limit)

        given = self.journal.state or (job.inits[self.number % len(job.inits)] if job.inits else {})
        compile_from(given)
        if not disperse or self.resumed:
            return
        typical = {
            name: v for name, v in self.ask("state").items() if name in job.layout.unknowns and name not in given
        }
        for inits in starts.candidates(job, typical, self._prior_draw(list(typical), seed), rng) if typical else ():
            with suppress(Refused):
                compile_from(inits | given)
                return
        compile_from(given)

    def _prior_draw(self, names: list[str], seed: int) -> Data:
        job = self.job
        design = {name: values * np.nan if name in job.layout.observed else values for name, values in job.data.items()}
        try:
            drawn = simulate(self, design, names, seed - 1, run_data_block=job.run_data_block)
        except Refused:
            return {}
        return {} if any(np.isinf(values).any() for values in drawn.values()) else drawn

    def _sliced(self, total: int, thin: int, run: Callable[[int], object]) -> int:
        done, size = 0, 1
        while done < total and (began := time.monotonic()) < self.deadline:
            count = min(size, total - done)
            run(count)
            done, self.sweeps = done + count, self.sweeps + count * thin
            self._seconds_a_sweep = (time.monotonic() - began) / (count * thin)
            size = int(np.clip(_SLICE_SECONDS / (self._seconds_a_sweep * thin), 1, 10 * count))
        return done

    def _patience(self, thin: int) -> float:
        return 20 * thin * self._seconds_a_sweep

    def _burn(self, sweeps: int) -> None:
        self.ask("update", sweeps=sweeps)
        self._burnt += sweeps
        self._save_if_due()

    def _save_if_due(self) -> None:
        if self.journal.folder and time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        self.journal.append(self._burnt, self.ask("state"), _joined(self._unsaved) if self._unsaved else {})
        self._unsaved, self._saved_at = [], time.monotonic()


def _length(piece: Pooled) -> int:
    return len(next(iter(piece.values())))


def _joined(pieces: list[Pooled]) -> Pooled:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
