from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from harness.inputs.seats import projection
from harness.inputs.seats.projection import Contest, mean_seat_shares, project, seat_shares, uniform_swing

PREVIOUS = np.array([[0.5, 0.3, 0.2], [0.4, 0.6, 0.0]])
BY_HAND = Contest(
    previous=PREVIOUS,
    national=np.array([0.5, 0.4, 0.1]),
    mix=np.array([[0.5, 0.5], [0.75, 0.25]]),
    eligible=PREVIOUS > 0,
    nation=np.array([0, 1]),
)
DRAWS = np.array([[[0.6, 0.3, 0.1], [0.2, 0.5, 0.3]], [[0.2, 0.2, 0.6], [0.2, 0.2, 0.6]]])


def random_contest(rng, seats=60, parties=5, groups=3):
    votes = rng.gamma(2, size=(seats, parties)) * (rng.random((seats, parties)) < 0.7)
    votes[:, -1] += 0.01
    previous = votes / votes.sum(axis=1, keepdims=True)
    mix = rng.dirichlet(np.ones(groups), seats)
    return Contest(previous, previous.mean(axis=0), mix, votes > 0, rng.integers(3, size=seats))


def test_shares_worked_by_hand():
    # First draw. The first seat's voters split (0.4, 0.4, 0.2) and its parties stand at (1, 0.75, 2) times their
    # national shares, giving (0.4, 0.3, 0.4). The second has (0.5, 0.35, 0.15) times (0.8, 1.5, 0).
    expected = [np.array([0.4, 0.3, 0.4]) / 1.1, np.array([0.4, 0.525, 0]) / 0.925]
    np.testing.assert_allclose(seat_shares(BY_HAND, DRAWS)[0], expected)


def test_winners_worked_by_hand():
    # Lifting the first party to 0.7 among the first group gives (0.45, 0.2625, 0.4) and (0.46, 0.4125, 0).
    # The other draw gives (0.2, 0.15, 1.2) and (0.16, 0.3, 0).
    lifted = [[0.7, 0.2, 0.1], [0.2, 0.5, 0.3]]
    outcome = project(BY_HAND, np.array([lifted, DRAWS[1], DRAWS[1], DRAWS[1]]), np.random.default_rng(0))
    assert outcome.chance.tolist() == [[0.25, 0, 0.75], [0.25, 0.75, 0]]
    assert outcome.likeliest.tolist() == [2, 1]
    assert outcome.totals[:2].tolist() == [[2, 0, 0], [0, 1, 1]]
    assert outcome.by_nation[:, 1].tolist() == [[0, 0, 1], [0, 1, 0]]


def test_uniform_swing_adds_the_national_change_and_needs_a_candidate():
    assert uniform_swing(BY_HAND, np.array([-0.11, 0.11, 0])).tolist() == [1, 1]
    assert uniform_swing(BY_HAND, np.array([-0.4, -0.3, 0.7])).tolist() == [2, 1]


@pytest.mark.parametrize("agreement", [1, 30, 3000])
def test_the_shortcuts_equal_scoring_every_party_in_every_draw(agreement, monkeypatch):
    monkeypatch.setattr(projection, "CELLS_AT_ONCE", 20_000)
    rng = np.random.default_rng(agreement)
    contest, shares = random_contest(rng), rng.dirichlet(np.full(5, agreement), (250, 3))
    in_full = seat_shares(contest, shares)
    won = in_full.argmax(axis=-1)[..., None] == np.arange(5)
    outcome = project(contest, shares, rng)
    np.testing.assert_allclose(outcome.chance, won.mean(axis=0))
    np.testing.assert_array_equal(outcome.totals, won.sum(axis=1))
    np.testing.assert_allclose(mean_seat_shares(contest, shares), in_full.mean(axis=0))


@pytest.mark.parametrize("concentration", [None, 1, 100])
def test_a_party_with_no_candidate_never_wins(concentration):
    rng = np.random.default_rng(1)
    contest = replace(random_contest(rng), concentration=concentration)
    landslides = rng.dirichlet(np.full(5, 0.2), (300, 3))
    outcome = project(contest, landslides, rng)
    assert not outcome.chance[contest.previous == 0].any()
    assert (outcome.totals.sum(axis=1) == 60).all()


def test_noise_in_a_two_party_seat_is_a_beta_draw():
    draws, share = 20_000, 0.4 / 0.925
    outcome = project(replace(BY_HAND, concentration=20), DRAWS[[0] * draws], np.random.default_rng(2))
    exact = stats.beta(20 * share, 20 * (1 - share)).sf(0.5)
    assert outcome.chance[1, 0] == pytest.approx(exact, abs=4.5 * np.sqrt(exact * (1 - exact) / draws))
