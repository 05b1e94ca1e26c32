"""What goes wrong in real collections of polls."""

import pandas as pd
import pytest

from harness.errors import InputError

SHARES = ["red", "blue", "green", "other"]


@pytest.mark.parametrize(("red", "total"), [("39", 99), ("41", 101)])
def test_shares_that_sum_to_99_or_101_are_rescaled(subject_of, table, red, total):
    table.loc[2, "red"] = red
    subject = subject_of(table)
    assert subject.data["primaryVotes"][0, 0] == round(1000 * int(red) / total)
    assert subject.data["n"][0] == subject.data["primaryVotes"][0].sum()
    assert f"1 poll rescaled to 100 from totals of {total} to {total}." in subject.notes


def test_undecideds_left_in(subject_of, table):
    table.loc[2, SHARES] = "36", "33.3", "9", "11.7"
    table["unsure"] = "10"  # the other polls print it beside shares that already leave it out
    with pytest.raises(InputError, match=r"row 2: the shares add up to 90.*`undecided`"):
        subject_of(table)
    data = subject_of(table, undecided="unsure").data
    assert data["primaryVotes"][0].tolist() == [360, 333, 90, 117]
    assert data["n"][:2].tolist() == pytest.approx([900, 1080], abs=1)


def test_a_missing_share_is_not_filled(subject_of, table):
    table.loc[6, "green"] = "NaN"
    with pytest.raises(InputError, match=r"row 6, column green: has no share.*`optional`"):
        subject_of(table, **{"parties.Other": []})


def test_a_missing_share_filled_with_0(subject_of, table):
    table.loc[6, ["green", "other"]] = "0", "23"
    with pytest.raises(InputError, match=r"row 6, column green: Green has 0 where nearby polls have 10"):
        subject_of(table)
    assert subject_of(table, zero_is_missing=True, optional="Green").data["reported"][4].tolist() == [1, 1, 0, 1]
    assert subject_of(table, **{"checks.zeros": False}).data["reported"].all()


def test_a_dropped_digit_that_the_remainder_would_hide(subject_of, table):
    table.loc[6, "red"] = "4"
    with pytest.raises(InputError, match="row 6, column red: Red has 4 where nearby polls have 41"):
        subject_of(table, **{"parties.Other": []})


def test_one_poll_entered_twice_a_day_apart(subject_of, table, same_data):
    twice = pd.concat([table, table.loc[[2]].assign(start_date="2024-03-02", end_date="2024-03-05")])
    with pytest.raises(InputError, match="row 18, column end_date: repeats the poll in row 2"):
        subject_of(twice)
    assert same_data(subject_of(twice, bad_rows="skip"), subject_of(table))
    assert subject_of(twice, **{"checks.duplicates": False}).data["NUMPOLLS"] == 17


def test_two_versions_of_one_poll_are_both_reported(subject_of, table):
    both = pd.concat([table, table.loc[[2]].assign(red="41", blue="36")])
    with pytest.raises(InputError, match=r"(?s)row 2,.* as row 18.*row 18,.* as row 2,"):
        subject_of(both)


@pytest.mark.parametrize("window", [{}, {"start": "2024-03-01", "as_of": "2024-06-01"}])
@pytest.mark.parametrize("year", ["2023", "2025", "2042", "1924"])
@pytest.mark.parametrize("columns", [["end_date"], ["start_date", "end_date"]])
def test_a_wrong_year_even_if_it_leaves_the_window(subject_of, table, year, columns, window):
    table.loc[9, columns] = [year + text[4:] for text in table.loc[9, columns]]
    with pytest.raises(InputError, match="row 9, column end_date"):
        subject_of(table, **window)


def test_a_wrong_year_that_falls_among_other_polls(subject_of, table):
    days = pd.date_range("2022-01-01", periods=64, freq="14D").astype(str).tolist()
    polls = pd.concat([table] * 4).drop(columns="start_date").assign(end_date=days)
    assert subject_of(polls.sample(frac=1, random_state=0)).data["NUMPOLLS"] == 64
    days[26] = days[26].replace("2022", "2023")
    with pytest.raises(InputError, match=r"row 28, column end_date: 2023-12-31 is far .* is the year wrong"):
        subject_of(polls.assign(end_date=days))


def test_a_pollster_that_changes_method(subject_of, table):
    subject = subject_of(table, split={"Acme": "2024-04-11"})
    assert list(subject.coords["pollster"]) == ["Acme", "Acme from 2024-04-11", "Brio"]
    assert subject.data["house"][::2].tolist() == [1, 1, 1, 1, 2, 2, 2, 2]


def test_house_numbers_have_no_gaps_after_filtering(subject_of, table):
    table.loc[2, "pollster"] = "Able"
    table.loc[[8, 9], "pollster"] = "Bold"
    data = subject_of(table, exclude="Bold", start="2024-03-05").data
    assert (set(data["house"]), data["HOUSECOUNT"]) == ({1, 2}, 2)


def test_a_single_pollster(subject_of, table):
    subject = subject_of(table.drop(columns="pollster"), **{"columns.pollster": ""})
    assert subject.data["HOUSECOUNT"] == 1
    assert any("With one pollster and no anchor" in note for note in subject.notes)
    with pytest.raises(InputError, match=r"set columns\.pollster"):
        subject_of(table.drop(columns="pollster"))


def test_all_problems_come_at_once_or_are_skipped_by_name(subject_of, table):
    table.loc[3, "red"] = "14"
    table.loc[5, "blue"] = ""
    table.loc[7, "sample_size"] = "0"
    table.loc[9, "end_date"] = "2024-04-31"
    table.loc[11, "pollster"] = ""
    table.loc[18] = "Total", "", "", "19000", "664", "568", "175", "193"
    with pytest.raises(InputError) as raised:
        subject_of(table)
    rows = [line.split("row ")[1].split(",")[0].split(":")[0] for line in str(raised.value).splitlines()[:-1]]
    assert rows == ["3", "5", "7", "9", "11", "18"]
    subject = subject_of(table, bad_rows="skip")
    assert subject.data["NUMPOLLS"] == 11
    assert sum(note.startswith("Skipped row") for note in subject.notes) == 6
