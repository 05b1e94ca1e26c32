"""From draws of each voter group's national shares to the winner of every seat."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.arrays import Array

type Codes = NDArray[np.integer]

CELLS_AT_ONCE = 4_000_000  # draws by seats by parties


@dataclass(frozen=True)
class Contest:
    """What is known of the seats before any poll."""

    previous: Array  # (seat, party): shares last time, 0 where a party had no candidate
    national: Array  # (party,): national shares last time; or (seat, party): those of each seat's region
    mix: Array  # (seat, group): each group's part of the voters
    eligible: NDArray[np.bool_]  # (seat, party): who may win
    nation: Codes  # (seat,)
    concentration: float | None = None  # of the Dirichlet noise in each seat, if any

    @property
    def numbers(self) -> Array:
        """Everything but the shares that decides the totals."""
        return np.concatenate([self.gearing.ravel(), self.eligible.ravel(), [self.concentration or 0]])

    @cached_property
    def gearing(self) -> Array:
        """By (seat, group, party): the votes in a seat, before rescaling, for each unit of a group's share."""
        return self.mix[:, :, None] * (self.previous / np.where(self.previous > 0, self.national, 1))[:, None, :]


@dataclass(frozen=True)
class Outcome:
    chance: Array  # (seat, party): of winning
    by_nation: Codes  # (nation, draw, party): seats won

    @property
    def totals(self) -> Codes:
        return self.by_nation.sum(axis=0)

    @property
    def likeliest(self) -> Codes:
        return self.chance.argmax(axis=1)


def seat_shares(contest: Contest, shares: Array) -> Array:
    """Expected shares by (draw, seat, party), from shares by (draw, group, party)."""
    scaled = np.einsum("sgp,dgp->dsp", contest.gearing, shares, optimize=True)
    return scaled / scaled.sum(axis=-1, keepdims=True)


def mean_seat_shares(contest: Contest, shares: Array) -> Array:
    """The mean of `seat_shares` over draws, without forming them."""
    rescaled = np.zeros_like(contest.gearing)
    for part in _parts(contest, shares):
        totals = np.tensordot(contest.gearing, part, axes=((1, 2), (1, 2)))
        rescaled += np.tensordot(1 / totals, part, axes=1)
    return (contest.gearing * rescaled).sum(axis=1) / len(shares)


def project(contest: Contest, shares: Array, rng: np.random.Generator) -> Outcome:
    """Hold one election for each draw of the shares."""
    parties = range(contest.previous.shape[1])
    nations = np.equal.outer(np.unique(contest.nation), contest.nation)
    wins, by_nation = np.zeros(contest.previous.shape), []
    for part in _parts(contest, shares):
        if contest.concentration is None:
            winners = _winners(contest, part)
        else:
            winners = _noisy_winners(contest, part, contest.concentration, rng)
        totals = np.empty((len(nations), len(part), len(parties)), np.int32)
        for party in parties:
            seats = (winners == party).any(axis=1)  # few, for most parties
            won = winners[seats] == party
            wins[seats, party] += won.sum(axis=1, dtype=np.int32)
            totals[..., party] = [won[nation[seats]].sum(axis=0, dtype=np.int16) for nation in nations]
        by_nation.append(totals)
    return Outcome(wins / len(shares), np.concatenate(by_nation, axis=1))


def uniform_swing(contest: Contest, change: Array) -> Codes:
    """Each seat's winner if every party's national change is added to its share there."""
    return np.where(contest.eligible, contest.previous + change, -np.inf).argmax(axis=1)


def _parts(contest: Contest, shares: Array) -> Iterator[Array]:
    step = max(1, CELLS_AT_ONCE // contest.previous.size)
    return (shares[start : start + step] for start in range(0, len(shares), step))


def _winners(contest: Contest, shares: Array) -> Codes:
    """Winners by (seat, draw). Most seats are safe, so only parties whose best can beat a rival's worst are scored."""
    gearing = contest.gearing * contest.eligible[:, None, :]
    worst, best = ((gearing * bound).sum(axis=1) for bound in (shares.min(axis=0), shares.max(axis=0)))
    contends = contest.eligible & (best >= worst.max(axis=1, keepdims=True))
    winners = np.repeat(contends.argmax(axis=1).astype(np.int8)[:, None], len(shares), axis=1)

    close = np.flatnonzero(contends.sum(axis=1) > 1)
    lead = np.zeros((len(close), len(shares)))
    for party, contending in enumerate(contends[close].T):
        seats = close[contending]
        score = gearing[seats, :, party] @ shares[:, :, party].T
        winners[seats] = np.where(score > lead[contending], np.int8(party), winners[seats])
        lead[contending] = np.maximum(lead[contending], score)
    return winners


def _noisy_winners(contest: Contest, shares: Array, concentration: float, rng: np.random.Generator) -> Codes:
    """A Dirichlet draw is gamma draws over their sum, and the sum does not affect who leads."""
    votes = rng.standard_gamma(concentration * seat_shares(contest, shares))
    return np.where(contest.eligible, votes, -1).argmax(axis=-1).T.astype(np.int8, order="C")
