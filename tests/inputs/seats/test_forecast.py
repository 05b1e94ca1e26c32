import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from harness.blocks import Chart, Table


def draws_at(*overall):
    """One draw for each list of blue, red and gold shares, the same in all three groups."""
    shares = np.repeat(np.array(overall, float)[:, None], 3, axis=1)
    return {"share": shares, "priorShare": shares[::-1]}


def frames(subject, draws):
    return {table.name: table.frame for table in subject.tables(draws)}


AS_LAST_TIME = np.array([18_020, 11_980, 8000]) / 38_000  # blue 2, red 1, gold 1
BLUE_LANDSLIDE = [0.9, 0.05, 0.05]


def test_tables_worked_by_hand(small):
    tables = frames(small(), draws_at(AS_LAST_TIME, AS_LAST_TIME, AS_LAST_TIME, BLUE_LANDSLIDE))
    assert tables["seats"].loc["blue"].to_dict() == {
        "seats": 2,
        "mean": 2.5,
        "q2.5": 2,
        "q97.5": 4,
        "majority %": 25,
        "held": 2,
    }
    assert tables["nations"].loc["South"].tolist() == [1, 0, 1]
    assert list(tables["marginals"].index) == ["Cedar"]
    # Ash is right with chance 3/4, Birch surely right, Cedar surely wrong, and Damson right with chance 1/4.
    assert tables["score"].loc["this forecast"].tolist() == [2, (2 / 16 + 0 + 2 + 18 / 16) / 4]
    assert tables["score"].loc["no change"].tolist() == [2, 1]


def test_swing_runs_from_holder_to_winner(small):
    assert frames(small(), draws_at(BLUE_LANDSLIDE))["swing"].to_numpy().tolist() == [[2, 0, 0], [1, 0, 0], [1, 0, 0]]


def test_a_majority_is_of_the_whole_chamber(small):
    chances = [frames(small(chamber=n), draws_at(BLUE_LANDSLIDE))["seats"].loc["blue", "majority %"] for n in (7, 8)]
    assert chances == [100, 0]


def test_every_batch_gives_the_same_rows_and_columns(small):
    one, other = (frames(small(), draws_at(shares)) for shares in (AS_LAST_TIME, BLUE_LANDSLIDE))
    assert one.keys() == other.keys()
    for name, frame in one.items():
        assert frame.index.equals(other[name].index)
        assert frame.columns.equals(other[name].columns)


def test_noise_follows_the_seed_and_differs_between_batches(small):
    def means(seed, nudge=0):
        return frames(small(concentration=5, seed=seed), draws_at(*[AS_LAST_TIME + nudge] * 500))["seats"]["mean"]

    assert means(1).equals(means(1))
    assert not means(1).equals(means(2))
    assert not means(1).equals(means(1, nudge=1e-12))


def test_an_edited_model_loses_only_what_needs_the_missing_variable(small):
    subject, draws = small(), draws_at(AS_LAST_TIME)
    assert frames(subject, draws).keys() - frames(subject, {"share": draws["share"]}).keys() == {"prior_shares"}
    assert frames(subject, {}).keys() == {"history", "marginals"}
    assert subject.overlays({"edited": (subject, {})}) == []


def test_charts_draw_and_tiles_show_every_seat(small):
    subject, draws = small(), draws_at(AS_LAST_TIME, BLUE_LANDSLIDE, BLUE_LANDSLIDE)
    blocks = subject.details(draws) + subject.overlays({"a": (subject, draws), "b": (subject, draws)})
    figures = {}
    for chart in (block for block in blocks if isinstance(block, Chart)):
        figures[chart.name] = figure = Figure(dpi=30)
        chart.draw(figure)
        figure.savefig(io.BytesIO())
    seats, gains = figures["tiles"].axes[0].collections
    assert (len(seats.get_paths()), len(gains.get_paths())) == (4, 2)
    assert len(figures["shares"].legends[0].texts) == 4
    expected = next(block.frame for block in blocks if isinstance(block, Table) and block.name == "seat_shares")
    assert expected.sum(axis=1).tolist() == pytest.approx([100] * 4)
