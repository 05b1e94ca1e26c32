"""The subject of a seat study: which tables and charts its draws give."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.arrays import Array, Pooled, Shape
from harness.blocks import Block, Chart, Heading, Table
from harness.inputs.seats import charts, tables
from harness.inputs.seats.election import Election
from harness.inputs.seats.projection import Outcome, project
from harness.inputs.subject import Subject

PROJECTED = "projected seats"  # no BUGS name has a space


@dataclass(kw_only=True)
class Forecast(Subject):
    election: Election
    seed: int
    sources: Sequence[str]  # where each row of the model's data came from
    pollsters: Sequence[str]

    def tables(self, draws: Pooled) -> list[Table]:
        election, found = self.election, []
        if (shares := self._shares(draws, "share")) is not None:
            outcome = self._outcome(shares)
            found += [tables.seat_totals(election, outcome), tables.vote_shares(election, shares)]
            found.append(tables.swing(election, outcome))
            if len(election.seats.nation.categories) > 1:
                found.append(tables.by_nation(election, outcome))
            if election.seats.result is not None:
                found.append(tables.score(election, outcome, election.seats.result))
        if (prior := self._shares(draws, "priorShare")) is not None:
            found.append(tables.prior_shares(election, prior))
        if election.history is not None:
            found.append(tables.history(election.history))
        if (election.seats.majority < tables.KNIFE_EDGE).any():
            found.append(tables.marginals(election))
        return found

    def project(self, draws: Pooled) -> Pooled:
        shares = self._shares(draws, "share")
        return {} if shares is None else {PROJECTED: self._outcome(shares).totals.astype(float)}

    def details(self, draws: Pooled) -> list[Block]:
        election = self.election
        last_time: list[Block] = [Heading("The last election"), charts.majorities(election)]
        if len(election.groups) > 1 and (election.seats.majority < charts.MARGINAL).any():
            last_time.append(charts.marginals(election))
        if (shares := self._shares(draws, "share")) is None:
            return last_time
        outcome = self._outcome(shares)
        return [
            charts.tiles(election, outcome),
            *([tables.nation_intervals(election, outcome)] if len(outcome.by_nation) > 1 else []),
            *tables.every_seat(election, outcome, shares),
            Heading("The prior"),
            charts.shares({"": self._estimates(draws)}, election),
            tables.prior_parameters(election),
            *last_time,
        ]

    def overlays(self, fits: Mapping[str, tuple[Self, Pooled]]) -> list[Chart]:
        estimates = {name: subject._estimates(draws) for name, (subject, draws) in fits.items()}
        return [charts.shares(estimates, self.election)] if any(estimates.values()) else []

    def source_of(self, name: str, index: Shape) -> str | None:
        return self.sources[index[0]] if name in ("respondents", "n", "group") and index else None

    def each(self, setting: str) -> Sequence[str]:
        return self.pollsters if setting == "exclude" else ()

    def _shares(self, draws: Pooled, name: str) -> Array | None:
        """None if an edited model no longer defines these by group and party."""
        shape = (len(self.election.groups), len(self.election.parties))
        usable = name in draws and draws[name].shape[1:] == shape and np.isfinite(draws[name]).all()
        return draws[name] if usable else None

    def _estimates(self, draws: Pooled) -> charts.Estimates:
        stages = {"prior": "priorShare"} | ({"posterior": "share"} if self.election.recipe.use_polls else {})
        return {
            stage: tables.share_intervals(self.election, shares)
            for stage, name in stages.items()
            if (shares := self._shares(draws, name)) is not None
        }

    def _outcome(self, shares: Array) -> Outcome:
        # Batches that shared one stream of noise would agree too well, and understate the Monte Carlo error.
        rng = np.random.default_rng([self.seed, zlib.crc32(shares.tobytes())])
        return project(self.election.contest, shares, rng)
