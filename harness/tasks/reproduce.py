"""Published figures against ours, replayed and converged."""

from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from threading import Event

import pandas as pd

from harness.checks import verdicts as judging
from harness.engines.jags.chains import SAMPLING
from harness.engines.run import Engine
from harness.errors import InputError
from harness.fits.fit import Fit, fit
from harness.progress import listener, show_progress
from harness.study import Claim, Study, built_in, load
from harness.tasks.sweep import Sweep, sweep


@dataclass
class Reproduction:
    studies: dict[str, Study]
    replayed: set[str]  # the studies that have, or will have, a replay
    fits: dict[tuple[str, str], Fit] = field(default_factory=dict)  # by study, then "converged" or "replay"
    judged: dict[tuple[str, int], dict[str, pd.DataFrame]] = field(default_factory=dict)  # by published table, then fit
    choices: dict[str, Sweep] = field(default_factory=dict)

    def fits_of(self, name: str) -> dict[str, Fit]:
        return {kind: found for (study, kind), found in self.fits.items() if study == name}

    def add(self, kind: str, found: Fit) -> None:
        name, estimates = found.study.name, {} if found.run.problem else found.estimates
        self.fits[name, kind] = found
        for number, published in enumerate(found.study.published):
            self.judged.setdefault((name, number), {})[kind] = judging.judge(published, estimates, kind).assign(
                study=name
            )

    @property
    def verdicts(self) -> pd.DataFrame:
        frames = [frame for by_fit in self.judged.values() for frame in by_fit.values()]
        return (pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()).reindex(
            columns=[*judging.COLUMNS, "gap"]
        )

    @property
    def claims(self) -> list[tuple[Claim, pd.DataFrame]]:
        """Each claim whose three studies were all fitted, with one row for each kind of fit."""
        found = []
        for name, study in self.studies.items():
            for claim in study.claims:
                rows = {}
                for kind in ("converged", "replay"):
                    fits = {other: self.fits.get((other, kind)) for other in (name, claim.nearer_to, claim.than)}
                    usable = {other: one.estimates for other, one in fits.items() if one and not one.run.problem}
                    if len(usable) == len(fits):
                        rows[kind] = judging.judge_claim(claim, name, usable)
                if rows:
                    found.append((claim, pd.DataFrame.from_dict(rows, orient="index").rename_axis("fit")))
        return found

    @property
    def status(self) -> int:
        unfinished = any(one.run.problem for one in self.fits.values())
        return judging.status(self.verdicts) or (3 if unfinished else 0)


def published_studies() -> list[str]:
    """The built-in studies that have something to judge: as listed, but a claim follows the studies that it cites."""
    studies = [study for study in map(load, built_in()) if study.published or study.claims]
    cited = [name for study in studies for claim in study.claims for name in (claim.nearer_to, claim.than, study.name)]
    return list(dict.fromkeys([*cited, *(study.name for study in studies)]))


def reproduce(
    *studies: Study | str,
    engine: Engine = "auto",
    cache: bool = True,
    ready: Callable[[Reproduction, Fit], None] = lambda *_: None,
) -> Reproduction:
    """Converged fits first, as they are quick, then JAGS's replays. `ready` is called after each.

    `engine="hmc"` skips the replays. `engine="jags"` runs only the replay of a study that has one.
    """
    loaded = [load(study) for study in studies or published_studies()]
    named = {study.name: study for study in loaded}
    if any(named[study.name] != study for study in loaded):
        raise InputError("two of these studies have the same name; rename one file")
    result = Reproduction(named, {name for name, study in named.items() if study.replay and engine != "hmc"})
    for name, study in named.items():
        if engine != "jags" or not study.replay:
            result.add("converged", found := fit(study, engine=engine, cache=cache))
            if study.choices and found.converged:
                result.choices[name] = sweep(study, engine=engine, cache=cache)
            ready(result, found)
    with closing(_replays([study for study in named.values() if study.name in result.replayed], cache)) as replays:
        for found in replays:
            result.add("replay", found)
            ready(result, found)
    return result


def _replays(studies: list[Study], cache: bool) -> Generator[Fit]:
    """All at once, so that no core waits for another study's last chain. They are given in order."""
    sweeps = {s.name: s.replay.chains * (s.replay.burn_in + s.replay.iterations) for s in studies if s.replay}
    swept, stop = dict.fromkeys(sweeps, 0.0), Event()

    def replay(study: Study) -> Fit:
        def listen(text: str, done: float | None) -> None:
            if stop.is_set():
                raise CancelledError
            if text == SAMPLING and done:
                swept[study.name] = done * sweeps[study.name]

        listener.set(listen)
        return fit(study, replay=True, cache=cache)

    with ThreadPoolExecutor(len(studies) or 1) as threads:
        pending = [threads.submit(replay, study) for study in studies]
        try:
            while pending:
                if not wait(pending[:1], 0.2).done:
                    show_progress("JAGS replays", sum(swept.values()) / sum(sweeps.values()))
                    continue
                found = pending.pop(0).result()
                if found.run.cached:
                    sweeps[found.study.name] = 0
                yield found
        finally:
            stop.set()
