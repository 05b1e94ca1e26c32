"""Simulated polls of any size, as data for the published models."""

from collections.abc import Sequence

import numpy as np

FOUR_PARTIES = (0.42, 0.36, 0.12, 0.1)
EIGHT_PARTIES = (0.35, 0.3, 0.12, 0.08, 0.05, 0.04, 0.03, 0.03)
A_SMALL_PARTY = (0.45, 0.4, 0.14, 0.01)


def tracker(
    days: int = 807, polls: int = 173, shares: Sequence[float] = FOUR_PARTIES, houses: int = 7, zeros: float = 0
) -> dict[str, np.ndarray]:
    """`zeros` is the fraction of polls that put the last party at 0."""
    rng = np.random.default_rng(0)
    walk = [np.array(shares)]
    for _ in range(days - 1):  # a slight pull back keeps every party alive over decades
        walk.append(rng.dirichlet(50_000 * (0.998 * walk[-1] + 0.002 * walk[0])))
    day, house = np.sort(rng.integers(days, size=polls)), rng.permutation(polls) % houses
    day[-1] = days - 1
    heard = np.array(walk)[day] * np.exp(0.04 * rng.normal(size=(houses, len(shares))))[house]
    heard[rng.random(polls) < zeros, -1] = 0
    data = {
        "NUMPOLLS": polls,
        "PARTIES": len(shares),
        "PERIOD": days,
        "HOUSECOUNT": houses,
        "discontinuity": 10,  # early, because the published loop runs this many days past the end
        "pollDay": day + 1,
        "house": house + 1,
        "n": np.full(polls, 1200),
        "primaryVotes": rng.multinomial(1200, heard / heard.sum(1, keepdims=True)),
        "preference_flows": np.linspace(1, 0, len(shares)),
    }
    return {name: np.asarray(values, float) for name, values in data.items()}
