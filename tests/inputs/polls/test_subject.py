"""Tables and charts, from draws whose answers are known."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from harness.blocks import Chart
from harness.errors import InputError
from harness.report.figures import png

FLOWS = {
    "last": {"Red": 100, "Blue": 0, "Green": 80, "Other": 50},
    "old": {"Red": 100, "Blue": 0, "Green": 70, "Other": 50},
}
LEVEL = np.array([0.40, 0.37, 0.10, 0.13])
SWING = np.array([1, -1, 0, 0])


def draws_for(subject):
    """Red gains 0.1 points a day from Blue, give or take up to a point that every day shares. Acme flatters Red."""
    days, data = np.arange(len(subject.coords["date"])), subject.data
    walk = LEVEL + (np.linspace(-0.01, 0.01, 201)[:, None, None] + 0.001 * days[:, None]) * SWING
    effects = np.broadcast_to([0.02 * SWING, 0 * SWING], (201, 2, 4))
    fitted = walk[:, data["pollDay"].astype(int) - 1] + effects[:, data["house"].astype(int) - 1]
    return {"walk": walk, "houseEffect": effects, "adjusted_poll": fitted}


def frames(blocks):
    return {block.name: block.frame for block in blocks if not isinstance(block, Chart)}


def test_movement_is_at_the_last_discontinuity(subject_of, table):
    subject = subject_of(table, discontinuity="2024-04-01,2024-03-12")
    tables = frames(subject.tables(draws_for(subject)))
    assert tables["movement"].loc["Red"].tolist() == pytest.approx([42.9, 43, 0.1, 0.1, 0.1])
    assert tables["movement-2024-03-12"].loc["Blue", "to"] == pytest.approx(36)


def test_movement_is_over_all_the_days_without_one(subject_of, table):
    subject = subject_of(table)
    assert frames(subject.tables(draws_for(subject)))["movement"].loc["Red", "movement"] == pytest.approx(7.5)


def test_the_main_tpp_is_the_model_s_own_node(subject_of, table):
    subject = subject_of(table, flows=FLOWS)
    draws = draws_for(subject)
    assert frames(subject.tables(draws))["latest"].loc["Red TPP"].tolist() == pytest.approx([62, 61.05, 62.95])
    latest = frames(subject.tables(draws | {"TPP": np.full((201, 76), 0.3)}))["latest"]["median"]
    assert latest[["Red TPP", "Red TPP, old flows"]].tolist() == pytest.approx([30, 61])


def test_an_edited_model_may_lack_or_reshape_a_variable(subject_of, table):
    subject = subject_of(table, flows=FLOWS)
    draws = draws_for(subject)
    edited = {"walk": draws["walk"][:, :, 0], "houseEffect": draws["houseEffect"]}
    assert subject.tables(edited) == []
    assert [block.name for block in subject.details(edited)] == ["house-effects"]


def test_the_zero_sum_check_can_fail(subject_of, table):
    draws = {
        "monitorHouseEffectOneSumParties": np.array([0, 1e-17]),
        "monitorHouseEffectOneSumHouses": np.array([0, -1e-3]),
    }
    assert frames(subject_of(table).details(draws))["zero_sums"].verdict.tolist() == ["zero", "NOT ZERO"]


@pytest.mark.parametrize(("noise", "verdict"), [(0.3, "steadier"), (1, "as expected"), (2, "noisier")])
def test_pollsters_are_judged_against_their_sample_sizes(subject_of, table, noise, verdict):
    subject = subject_of(table)
    shares, sizes = subject.data["primaryVotes"] / subject.data["n"][:, None], subject.data["n"]
    # A miss that gives each poll a Pearson statistic of about 3 noise², on 3 degrees of freedom.
    miss = noise * np.sqrt(3 / (sizes * (1 / shares[:, :2]).sum(axis=1)))
    draws = draws_for(subject) | {"adjusted_poll": (shares + miss[:, None] * SWING)[None]}
    acme, brio = frames(subject.details(draws))["pollsters"].to_dict("records")
    assert (acme["verdict"], acme["scatter"]) == (verdict, pytest.approx(noise, rel=0.02))
    assert (acme["off on"], brio["off on"]) == ("Red +2.0, Blue -2.0", "none")


def test_the_vote_chart_shows_the_bands_and_every_poll(subject_of, table):
    subject, figure = subject_of(table.replace("Acme", "_A$cme$")), Figure(layout="constrained")
    subject.details(draws_for(subject))[0].draw(figure)
    red = figure.axes[0]
    assert red.get_title("left") == "Red: 47.5% on 16 May 2024"
    tops = [band.get_paths()[0].vertices[:, 1].max() for band in red.collections]
    assert tops == pytest.approx([48.49, 48.45, 48.3, 48], abs=0.011)
    assert sum(len(line.get_xdata()) for line in red.lines[1:]) == 16
    assert "_A$cme$" in [text.get_text() for text in figure.legends[0].texts]


def test_fits_with_different_days_and_pollsters_overlay(subject_of, table):
    first = subject_of(table, flows=FLOWS, anchor="2024-02-20", discontinuity="2024-04-01")
    second = subject_of(table.replace("Brio", "Cato"), as_of="2024-04-20")
    charts = first.overlays({"first": (first, draws_for(first)), "second": (second, draws_for(second))})
    assert [chart.name for chart in charts] == ["votes", "tpp", "house-effects"]
    assert all(png(chart).startswith(b"\x89PNG") for chart in charts)


def test_a_node_is_traced_to_its_row(subject_of, table):
    subject = subject_of(table[::-1], anchor="2024-02-20")
    source = subject.source_of("primaryVotes", (0,))
    assert source.startswith("the Acme poll of 2024-03-02") and source.endswith("polls.csv, row 17)")
    assert subject.source_of("walk", (0, 1)) == "the election of 2024-02-20"
    assert subject.source_of("walk", (900,)) is None


def test_each_exclusion_leaves_out_one_more_pollster(subject_of, table):
    table.loc[[2, 3], "pollster"] = ["Cato, Ltd", "Dale"]
    values = subject_of(table, exclude="Dale").each("exclude")
    assert [subject_of(table, exclude=["Dale", value]).data["NUMPOLLS"] for value in values] == [8, 8, 14]


def test_nothing_after_as_of_reaches_the_fit(subject_of, table, same_data):
    settings = {"as_of": "2024-04-10", "anchor": "2024-02-20", "flows": FLOWS}
    past = subject_of(table.loc[:9], **settings)
    table.loc[10:, ["red", "blue"]] = "55", "22"
    table.loc[12, "pollster"] = "Able"
    later = {"anchor": "2024-02-20,2024-06-01", "discontinuity": "2024-04-15", "split": {"Acme": "2024-04-15"}}
    assert same_data(subject_of(table, **settings | later, score=True), past)


def test_scoring_against_the_next_election_and_polls(subject_of, table):
    settings = {"as_of": "2024-03-15", "flows": FLOWS}
    table.loc[6, ["red", "blue"]] = "38", "39"
    assert list(frames((quiet := subject_of(table, **settings)).tables(draws_for(quiet)))) == ["movement", "latest"]
    subject = subject_of(table, score=True, score_days=10, **settings)
    tables = frames(subject.tables(draws_for(subject)))
    assert tables["election"].loc["Red"].tolist() == pytest.approx([41, 40.05, 41.95, 41, 0, 1])
    assert tables["election"].loc["Red TPP"].tolist() == pytest.approx([55.5, 54.55, 56.45, 52, 3.5, 0])
    # Red is forecast at 41 for Brio, which finds 43, and at 43 for Acme, which finds 38.
    assert tables["later_polls"].loc["Red"].tolist() == pytest.approx([2, 1.5, 14.5**0.5, 0.5])


def test_scoring_needs_something_hidden(subject_of, table):
    with pytest.raises(InputError, match="set `as_of`"):
        subject_of(table, score=True)
    with pytest.raises(InputError, match="nothing to score against"):
        subject_of(table, score=True, as_of="2024-06-02")


def test_a_pollster_is_not_off_on_a_party_that_it_never_reports(subject_of, table):
    table.loc[table.pollster == "Acme", "blue"] = ""
    subject = subject_of(table, optional="Blue", **{"parties.Other": [], "checks.jump": 100})
    assert frames(subject.details(draws_for(subject)))["pollsters"].loc["Acme", "off on"] == "Red +2.0"
