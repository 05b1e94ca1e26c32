import numpy as np
import pandas as pd
import pytest

from harness.errors import InputError
from harness.inputs import prepare
from harness.inputs.seats.projection import seat_shares
from harness.study import load


def assert_same_data(a, b):
    np.testing.assert_equal(a.data, b.data)
    np.testing.assert_allclose(a.election.contest.gearing, b.election.contest.gearing)


def test_parties_and_groups_come_from_the_files(small):
    subject = small()
    assert list(subject.coords["party"]) == ["blue", "red", "gold"]  # the largest is the reference
    assert list(subject.coords["group"]) == ["Middle", "Old", "Young"]  # the one with no column is the base
    np.testing.assert_allclose(subject.election.seats.mix[0], [0.3, 0.2, 0.5])
    assert subject.data["respondents"][0].tolist() == [100, 80, 21]
    assert subject.data["group"].tolist() == [1, 2, 3, 1, 2, 3]
    assert subject.source_of("respondents", (0,)).endswith("polls.csv: row 3")
    assert subject.each("exclude") == ["Acme", "Brio"]


def test_a_dataframe_in_any_order_and_case_gives_the_same_data(small, tmp_path):
    clean = small()
    frame = pd.read_csv(tmp_path / "polls.csv").iloc[::-1, ::-1].rename(columns=str.upper)
    frame.loc[0, "GROUP"] = "YOUNG"
    assert_same_data(small(polls=frame), clean)


def test_percentages_with_sample_sizes_become_counts(small):
    row = {"pollster": "A", "date": "2030-01-01", "red": 50.5, "blue": 29.5, "gold": 20}
    frame = pd.DataFrame([row | {"group": g, "sample_size": n} for g, n in [("Young", 200), ("Old", 400)]])
    subject = small({"seats.csv": ("young", "x")}, polls=frame)
    assert subject.data["respondents"].tolist() == [[118, 202, 80], [59, 101, 40]]
    with pytest.raises(InputError, match="each voter group's own"):
        small(polls=frame.assign(sample_size=600))
    with pytest.raises(InputError, match="like percentages"):
        small(polls=frame.drop(columns="sample_size").assign(red=50, blue=30))
    with pytest.raises(InputError, match="like percentages"):  # with the undecided left out
        small(polls=frame.drop(columns="sample_size").assign(red=42, blue=26))


def test_an_empty_vote_cell_is_no_candidate_and_is_noted(small):
    subject = small({"seats.csv": ("4020,0,", "4020,,")})
    assert_same_data(subject, small())
    assert subject.notes == ("seats.csv: empty vote cells are read as no candidate (gold 1).",)


@pytest.mark.parametrize("setting", [{"as_of": "2030-05-02"}, {"exclude": "brio"}, {"keep_polls": 1}])
def test_settings_that_leave_polls_out_say_so(small, setting):
    subject = small(**setting)
    assert subject.data["n"].tolist() == [201, 200, 100]
    assert subject.notes == (f"{next(iter(setting))} leaves out 1 of 2 polls.",)


def test_discounting_divides_by_age(small):
    data = small(discount=1).data
    assert data["respondents"][0].tolist() == [25, 20, 5]  # two days old, so a quarter
    assert data["respondents"][3].tolist() == [90, 90, 20]
    np.testing.assert_array_equal(data["n"], data["respondents"].sum(axis=1))


def test_discounting_keeps_small_parties_in_old_polls(small):
    old = [{"poll": i, "date": "2030-01-01", "group": "Old", "gold": 1} for i in range(8)]
    new = [{"poll": 9, "date": "2030-01-03", "group": "Young", "gold": 0}]
    data = small(
        polls=pd.DataFrame(old + new).assign(pollster="A", red=4, blue=8),
        discount=1,
        edits={"seats.csv": ("young", "x")},
    ).data
    assert data["respondents"][:-1].sum(axis=0).tolist() == [16, 8, 2]


def test_history_weighs_later_years_more_and_transfers_a_share(small):
    history = small(transfer=0.5, transfer_from="gold", transfer_to={"red": 4, "blue": 1}).election.history
    np.testing.assert_allclose(history.historical, [0.5, 0.4, 0.1])
    np.testing.assert_allclose(history.adjusted, [0.51, 0.44, 0.05])
    np.testing.assert_allclose(small(history_weights={2022: 1, 2026: 0}).election.history.historical, [0.3, 0.6, 0.1])


def test_the_two_rules_for_the_national_share(small):
    assert small().election.contest.national[2] == pytest.approx(8000 / 38_000)
    assert small(national_share="seat_mean").election.contest.national[2] == pytest.approx((0.2 + 0.1 + 0 + 0.5) / 4)


def test_a_party_that_the_polls_lack_cannot_quietly_lose_its_seats(small):
    unpolled = {"polls.csv": ("gold", "notes")}
    with pytest.raises(InputError, match="'gold' is none of the parties"):
        small(unpolled, ignore="notes")
    with pytest.raises(InputError, match="the polls have no column for gold"):
        small(unpolled | {"seats.csv": ("holder,result", "a,b")}, ignore="notes")


def test_who_may_win(small):
    assert small().election.contest.eligible[:, 2].tolist() == [True, True, False, True]
    assert small(remainder="gold").election.contest.eligible[:, 2].tolist() == [False, False, False, True]
    assert small(speaker_seat="damson").election.contest.eligible[3].tolist() == [False, False, True]
    assert small(speaker_seat="Damson", speaker="contested").election.contest.eligible[3].tolist() == [
        True,
        True,
        False,
    ]


def test_counting_cooperative_votes_as_other_gives_the_published_history():
    study = load("uk-face-value-informative", recount={"lab_coop": ["lab", "other"]})
    published = next(table for table in study.published if table.table == "history")
    ours = prepare(study).election.history.historical
    assert {party: (ours[party],) for party in ours.index} == {
        party: pytest.approx(values, abs=published.tolerance) for party, values in published.rows.items()
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("polls.csv", "80,100,21", "80,,21", r"row 3, column blue: has no value"),
        ("polls.csv", "80,100,21", "80,-1,21", r"row 3, column blue: '-1' is below 0"),
        ("polls.csv", "80,100,21", "0,0,0", r"row 3: has no respondents"),
        ("polls.csv", "01,Middle", "01,Young", r"row 3: has the same poll and voter group as row 2"),
        ("polls.csv", "01,Middle", "01,Midle", r"none for Middle, Midle"),
        ("polls.csv", "gold", "silver", r"silver: no such column"),
        ("seats.csv", "Birch", "ASH", r"row 3: has the same name as row 2"),
        ("seats.csv", "0.2,red", "0.2,pink", r"row 2, column holder: 'pink' is none of the parties"),
        ("seats.csv", "0.2,red", "0.2,blue", r"row 2: blue holds the seat, but red has more votes"),
        ("seats.csv", "0.3,blue", "0.3,gold", r"row 4, column gold: has no votes"),
        ("seats.csv", "0.5,0.2", "0.9,0.2", r"row 2: its voter groups make up 110%"),
        ("seats.csv", "Ash,", "All,North,11980,18020,8000,0.3,0.3,blue,blue\nAsh,", r"row 2: is the total"),
        ("history.csv", "2022", "2026", r"row 3: has the same year as row 2"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(small, file, old, new, message):
    with pytest.raises(InputError, match=message):
        small({file: (old, new)})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": "Acne"}, "'Acne' is not in the data, which has: Acme, Brio"),
        ({"as_of": "2030-01-01"}, "No poll is left"),
        ({"speaker_seat": "Elm"}, "speaker_seat: 'Elm'"),
        ({"group_weights": {"Old": 1}}, "no weight for Middle"),
        ({"history_weights": {2022: 1}}, "each year"),
        ({"transfer": 0.5}, "needs `transfer_from`"),
        ({"prior": "informative", "history": None}, "needs `history`"),
        ({"concentration": 0}, "concentration"),
        ({"chamber": 3}, "fewer than the 4 seats"),
        ({"columns.region": "county"}, "no column 'county'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(small, settings, message):
    with pytest.raises(InputError, match=message):
        small(**settings)


def test_regions_that_poll_as_they_voted_change_no_seat(small, tmp_path):
    votes = np.array([[50, 30, 20], [20, 30, 50], [60, 40, 0], [30, 70, 0]]) * 100
    seats = pd.DataFrame(votes, columns=["red", "blue", "gold"]).assign(name=list("ABCD"), east=[1, 1, 0, 0])
    last_time = {"West": votes[2:].sum(0), "East": votes[:2].sum(0)}
    polls = pd.DataFrame(last_time, ["red", "blue", "gold"]).T.rename_axis("group").reset_index()
    seats.to_csv(path := tmp_path / "regions.csv", index=False)
    election = small(polls=polls.assign(pollster="A", date="2030-01-01"), seats=path).election
    order = pd.Index(["red", "blue", "gold"]).get_indexer(election.parties)
    polled = np.array([last_time[group][order] / last_time[group].sum() for group in election.groups])
    np.testing.assert_allclose(seat_shares(election.contest, polled[None])[0], votes[:, order] / 10_000)


def test_seat_results_in_per_cent_need_the_rule_that_ignores_turnout(small, write):
    seats = write("shares.csv", "name,red,blue,gold,young,old\nA,50.5,29.5,20,.5,.2\nB,20,69.9,10.1,.1,.6\n")
    with pytest.raises(InputError, match="holds percentages"):
        small(seats=seats)
    assert small(seats=seats, national_share="seat_mean").election.contest.previous.max() == pytest.approx(0.699)
