"""A seat forecast's tables. Each has the same rows and columns whatever the draws."""

import numpy as np
import pandas as pd

from harness.arrays import Array
from harness.blocks import Table
from harness.inputs.seats.election import Election
from harness.inputs.seats.projection import Codes, Outcome, mean_seat_shares, uniform_swing

KNIFE_EDGE = 0.01


def seat_totals(election: Election, outcome: Outcome) -> Table:
    totals = outcome.totals
    low, high = np.quantile(totals, [0.025, 0.975], axis=0, method="inverted_cdf")
    columns = {
        "seats": _tally(election, outcome.likeliest),
        "mean": totals.mean(axis=0),
        "q2.5": low,
        "q97.5": high,
        "majority %": 100 * (totals >= election.majority).mean(axis=0),
        "held": _tally(election, election.seats.holder),
    }
    noise = "" if election.contest.concentration is None else " and for noise in each seat"
    caveat = (
        "No poll is used: this is the prior alone."
        if election.polled is None
        else f"Intervals and chances allow for sampling error{noise}, but not for biased polls or a change of mind."
    )
    note = f"Under seats, each goes to its likeliest winner. A majority is {election.majority}. {caveat}"
    return Table("seats", "Seats", pd.DataFrame(columns, election.parties), note, headline=True)


def swing(election: Election, outcome: Outcome) -> Table:
    frame = _crossed(election, outcome, election.seats.holder, election.parties.rename("holder"))
    return Table("swing", "Seats by holder (rows) and likeliest winner (columns)", frame, decimals=0)


def by_nation(election: Election, outcome: Outcome) -> Table:
    nation = election.seats.nation
    frame = _crossed(election, outcome, nation.codes, nation.categories.rename("nation"))
    return Table("nations", "Seats by nation and likeliest winner", frame, decimals=0)


def score(election: Election, outcome: Outcome, result: Codes) -> Table:
    certain = np.eye(len(election.parties))
    chances = {"this forecast": outcome.chance, "no change": certain[election.seats.holder]}
    if election.polled is not None:
        chances["uniform swing"] = certain[uniform_swing(election.contest, election.polled - election.seats.national)]
    rows = {
        method: ((chance.argmax(axis=1) == result).sum(), ((chance - certain[result]) ** 2).sum(axis=1).mean())
        for method, chance in chances.items()
    }
    frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="method"), ["called right", "Brier"])
    note = (
        f"Of {len(result)} seats. The Brier score is the squared error of the chances, summed over parties and "
        "averaged over seats: 0 is perfect and 2 is sure and always wrong. The simple methods are always sure."
    )
    return Table("score", "Score against the result", frame, note, decimals=3)


def share_intervals(election: Election, shares: Array) -> pd.DataFrame:
    """In per cent."""
    overall = 100 * election.overall(shares)
    low, high = np.quantile(overall, [0.025, 0.975], axis=0)
    return pd.DataFrame({"share": overall.mean(axis=0), "q2.5": low, "q97.5": high}, election.parties)


def vote_shares(election: Election, shares: Array) -> Table:
    by_group = pd.DataFrame(100 * shares.mean(axis=0).T, election.parties, election.groups.to_list())
    frame = pd.concat([share_intervals(election, shares), by_group], axis=1)
    frame["last time"] = 100 * election.seats.national
    mixed = ", ".join(f"{weight:.0%} {group}" for group, weight in zip(election.groups, election.weights, strict=True))
    return Table("shares", "Vote shares (%)", frame, f"The national share takes the voters as {mixed}.", headline=True)


def prior_shares(election: Election, shares: Array) -> Table:
    return Table("prior_shares", "Vote shares before any poll (%)", share_intervals(election, shares))


def prior_parameters(election: Election) -> Table:
    base, *others = election.groups
    effects = [f"alpha ({base})", *(f"beta ({group})" for group in others)]
    columns: dict[str, Array] = {}
    for effect, mean, sd in zip(effects, election.prior.mean, election.prior.sd, strict=True):
        columns |= {f"{effect} mean": mean, f"{effect} sd": sd}
    frame = pd.DataFrame(columns, election.parties).iloc[1:]
    return Table("prior", f"Normal priors on log relative risks against {election.parties[0]}", frame, decimals=2)


def history(past: pd.DataFrame) -> Table:
    note = "The weighted mean of past elections, and the same after any transfer between parties."
    return Table("history", "Historical vote shares", past, note, decimals=6)


def marginals(election: Election) -> Table:
    seats = election.seats
    frame = pd.DataFrame(np.column_stack([seats.majority, seats.mix]), seats.names, ["majority", *election.groups])
    frame = frame[seats.majority < KNIFE_EDGE].sort_index()
    return Table("marginals", f"Voter groups in seats with a majority under {KNIFE_EDGE:.0%}", frame, decimals=7)


def nation_intervals(election: Election, outcome: Outcome) -> Table:
    index = pd.MultiIndex.from_product([election.seats.nation.categories, election.parties])
    low, high = np.quantile(outcome.by_nation, [0.025, 0.975], axis=1, method="inverted_cdf")
    frame = pd.DataFrame(
        {"mean": outcome.by_nation.mean(axis=1).ravel(), "q2.5": low.ravel(), "q97.5": high.ravel()},
        pd.Index([f"{nation}: {party}" for nation, party in index], name="nation: party"),
    )
    note = "Parties that win nothing in a nation are left out."
    return Table("nation_intervals", "Seats by nation, with intervals", frame[frame["mean"] > 0], note)


def every_seat(election: Election, outcome: Outcome, shares: Array) -> list[Table]:
    seats, parties = election.seats, election.parties
    about = pd.DataFrame({"holder": parties[seats.holder], "likeliest": parties[outcome.likeliest]}, seats.names)
    chances = pd.DataFrame(100 * outcome.chance, seats.names, parties.to_list())
    expected = pd.DataFrame(100 * mean_seat_shares(election.contest, shares), seats.names, parties.to_list())
    return [
        Table("seat_chances", "Every seat: chances of winning (%)", pd.concat([about, chances], axis=1)),
        Table("seat_shares", "Every seat: expected vote shares (%)", expected),
    ]


def _tally(election: Election, winners: Codes) -> Codes:
    return np.bincount(winners, minlength=len(election.parties))


def _crossed(election: Election, outcome: Outcome, codes: Codes, labels: pd.Index) -> pd.DataFrame:
    cells = np.zeros((len(labels), len(election.parties)), int)
    np.add.at(cells, (codes, outcome.likeliest), 1)
    return pd.DataFrame(cells, labels, election.parties.to_list())
