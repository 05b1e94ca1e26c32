import numpy as np
import pandas as pd
import pytest

from harness.errors import InputError
from harness.inputs import prepare
from harness.study import load

PARTIES = ["red", "blue", "green", "other"]
LONG = {"columns": {"party": "party", "share": "share"}}


def long_form(table):
    return table.melt([name for name in table if name not in PARTIES], var_name="party", value_name="share")


def test_polls_become_counts_on_their_middle_day(subject_of, table):
    data = subject_of(table).data
    assert [data[name] for name in ("NUMPOLLS", "HOUSECOUNT", "PARTIES", "PERIOD")] == [16, 2, 4, 76]
    assert data["primaryVotes"][:2].tolist() == [[400, 370, 100, 130], [492, 432, 132, 144]]
    assert (data["pollDay"][:3].tolist(), data["house"][:3].tolist()) == ([1, 6, 11], [1, 2, 1])


@pytest.mark.parametrize(("dated_at", "day"), [("start", 1), ("middle", 2), ("end", 4)])
def test_dating(subject_of, table, dated_at, day):
    assert subject_of(table, start="2024-03-01", dated_at=dated_at).data["pollDay"][0] == day


def test_every_form_of_a_table_gives_the_same_data(subject_of, study_of, table, same_data):
    clean = subject_of(table)
    proportions = table.assign(**{party: table[party].astype(float) / 100 for party in PARTIES})
    ranges = table.assign(fieldwork=table.start_date + " to " + table.end_date).drop(columns=["start_date", "end_date"])
    for form in (table.sample(frac=1, random_state=0), table.iloc[:, ::-1], proportions, ranges):
        assert same_data(subject_of(form), clean)
    assert same_data(subject_of(long_form(table).sample(frac=1, random_state=0), **LONG), clean)
    assert same_data(prepare(study_of(table[:3], polls=table)), clean)


def test_small_parties_merge_into_the_remainder(subject_of, table, same_data):
    split = table.assign(gold="3", other=table.other.astype(int) - 3)
    split.loc[5, ["gold", "other"]] = "", int(table.other[5])
    assert same_data(subject_of(split, **{"parties.Other": ["other", "gold"]}), subject_of(table))
    assert same_data(subject_of(table.drop(columns="other"), **{"parties.Other": []}), subject_of(table))


def test_a_party_that_a_poll_omits_is_counted_in_its_remainder(subject_of, table):
    table.loc[2, ["green", "other"]] = "#N/A", "23"
    subject = subject_of(table, optional="Green")
    assert subject.data["reported"][:2].tolist() == [[1, 1, 0, 1], [1, 1, 1, 1]]
    assert subject.data["primaryVotes"][0].tolist() == [400, 370, 0, 230]
    assert "1 poll without Green, taken to count it in Other." in subject.notes


def test_sample_sizes_are_fixed_capped_supplied_and_deflated(subject_of, table):
    table.loc[2, "sample_size"] = ""
    rules = {"default": 600, "cap": 1200, "fixed": {"brio": 2000}}
    subject = subject_of(table, sample_size=rules, design_effect=2)
    assert subject.data["n"][:3].tolist() == [300, 1000, 600]
    assert "1 poll with no sample size counted as 600 voters each." in subject.notes
    with pytest.raises(InputError, match="row 2, column sample_size: has no value"):
        subject_of(table)
    with pytest.raises(InputError, match=r"no sample sizes.*sample_size\.default"):
        subject_of(table.drop(columns="sample_size"))


def test_filters_leave_rows_out_unread_and_say_so(subject_of, table):
    table["scope"] = "National"
    table.loc[4, ["scope", "red", "end_date"]] = "North", "lots", "soon"
    table.loc[3, ["pollster", "red", "end_date"]] = "Cato", "lots", "soon"
    table.loc[2, "red"] = ""
    subject = subject_of(table, where={"scope": "national"}, exclude="cato", start="2024-03-05", end="2024-05-12")
    assert subject.data["NUMPOLLS"] == 12
    assert subject.notes == (
        "1 row left out: scope is not national.",
        "1 poll left out by `exclude`: Cato.",
        "1 poll left out: before the start, 2024-03-05.",
        "1 poll left out: after the end, 2024-05-12.",
    )


def test_spellings_and_renames_make_one_pollster(subject_of, table, same_data):
    clean = subject_of(table)
    table.loc[[2, 3], "pollster"] = ["ACME.", "Brioo"]
    assert "The pollster 'Brioo' appears once. If it is 'Brio', say so in `rename`." in subject_of(table).notes
    subject = subject_of(table, rename={"Brioo": "Brio"})
    assert same_data(subject, clean)
    assert subject.notes == ("Read the pollster 'ACME.' as 'Acme'.",)


def test_as_of_sees_a_poll_once_it_is_published(subject_of, table):
    assert subject_of(table, as_of="2024-03-19").data["NUMPOLLS"] == 3  # the fourth is in the field until that day
    table["published"] = table.end_date
    assert subject_of(table, as_of="2024-03-19").data["NUMPOLLS"] == 4
    table.loc[3, "published"] = "2024-03-20"
    assert subject_of(table, as_of="2024-03-19").data["pollDay"].tolist() == [1, 11, 16]


def test_a_long_file_s_problems_are_cited_by_their_own_row(subject_of, table):
    rows = long_form(table)
    rows.loc[17, "share"] = "many"
    rows.loc[34, "party"] = "gren"
    with pytest.raises(InputError) as raised:
        subject_of(rows, **LONG)
    assert "row 19, column share: 'many' is not a number" in str(raised.value)
    assert "row 36, column party: 'gren' belongs to none" in str(raised.value)
    assert subject_of(rows, bad_rows="skip", **LONG).data["NUMPOLLS"] == 14


def test_a_poll_entered_twice_in_a_long_file(subject_of, table, same_data):
    twice = long_form(pd.concat([table, table.loc[[5]]]))
    with pytest.raises(InputError, match=r"row 18.*repeats the poll in row 5"):
        subject_of(twice, **LONG)
    assert same_data(subject_of(twice, bad_rows="skip", **LONG), subject_of(table))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": "Acne"}, "no pollster 'Acne'; it has Acme, Brio"),
        ({"rename": {"Acne": "A"}}, "rename: .* no pollster 'Acne'"),
        ({"split": {"Acne": "2024-04-01"}}, "split: .* no pollster 'Acne'"),
        ({"sample_size.fixed.Acmee": 500}, "fixed: .* no pollster 'Acmee'"),
        ({"where": {"pollster": "Cato"}}, "no 'Cato' in column pollster"),
        ({"exclude": "Acme,Brio"}, "no polls are left"),
        ({"as_of": "2020-01-01"}, "no polls are left"),
        ({"columns.end": "finish"}, "no column 'finish'"),
        ({"parties.Green": "red"}, "'red' is counted twice"),
        ({"parties.Green": []}, "only the `remainder`"),
        ({"optional": "Gold"}, "'Gold' is not one of the parties"),
        ({"flows.x": {"Red": 100, "Blue": 0}}, "flow from Green, Other too"),
        ({"flows.x": {"Red": 1, "Blue": 0, "Green": 0.8, "Other": 0.5}}, "in per cent"),
        ({"anchor": "2024-02-21"}, "no election on 2024-02-21, only 2024-02-20, 2024-06-01"),
        ({"anchor": "2024-02-20", "start": "2024-03-01"}, "outside the window"),
        ({"start": "1990-01-01"}, "limit of 10,000 days"),
        ({"parties": {f"p{i}": f"p{i}" for i in range(21)}}, "at most 20"),
    ],
)
def test_settings_that_cannot_be_meant(subject_of, table, settings, message):
    with pytest.raises(InputError, match=message):
        subject_of(table, **settings)


@pytest.mark.parametrize(("count", "message"), [(201, "201 pollsters are past"), (10_001, "10,001 polls are past")])
def test_limits_on_polls_and_pollsters(subject_of, table, count, message):
    many = table.iloc[np.arange(count) % 16].assign(pollster=[f"Firm {i}" for i in range(count)])
    with pytest.raises(InputError, match=message):
        subject_of(many)


def test_the_published_recipe():
    zero_sum, anchored = prepare(load("zero-sum")).data, prepare(load("anchored")).data
    assert [zero_sum[name] for name in ("NUMPOLLS", "HOUSECOUNT", "PERIOD", "discontinuity")] == [173, 7, 807, 775]
    assert zero_sum["preference_flows"].tolist() == [1, 0, 0.1697, 0.533]
    assert "walk" not in zero_sum
    assert np.flatnonzero(~np.isnan(anchored["walk"]).all(axis=1)).tolist() == [37]
    assert anchored["walk"][37] == pytest.approx([0.4555, 0.3338, 0.0865, 0.1242])
