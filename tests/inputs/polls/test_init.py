import re
import tomllib

import pandas as pd
import pytest

from harness.errors import InputError
from harness.inputs import prepare
from harness.inputs.polls import Recipe
from harness.inputs.polls.init import draft_study
from harness.study import SHIPPED, load

SHARES = ["red", "blue", "green", "other"]


@pytest.fixture
def drafted(tmp_path):
    def draft(frame, **settings):
        frame.to_csv(tmp_path / "mine.csv", index=False)
        out = tmp_path / "studies" / "mine.toml"
        text, took = draft_study(tmp_path / "mine.csv", out, settings)
        out.parent.mkdir(exist_ok=True)
        out.write_text(text, encoding="utf-8")
        return load(out), took

    return draft


def test_a_plain_file_gives_the_study_that_one_would_write(drafted, subject_of, table, same_data):
    study, took = drafted(table)
    assert same_data(prepare(study), subject_of(table))
    assert study.recipe["polls"] == "../mine.csv"
    assert {"columns: end is end_date", "parties: Blue is blue", "parties: Other is other"} <= set(took)
    assert list(study.recipe["parties"]) == ["RED", "Blue", "Green", "Other"]


def test_unfamiliar_headers_are_known_by_their_contents(drafted, subject_of, table, same_data):
    foreign = table.set_axis(["Umfrage", "Von", "Bis", "Befragte", 'Rot "A"', "Blau.B", "Grün", "Sonstige"], axis=1)
    assert same_data(prepare(drafted(foreign)[0]), subject_of(table))


def test_other_figures_are_not_taken_for_parties(drafted, subject_of, table, same_data):
    study, took = drafted(table.assign(**{"Red.TPP": "52", "Lead": "4", "Smith": "45", "Jones": "35"}))
    assert same_data(prepare(study), subject_of(table))
    assert "not used: Red.TPP, Lead, Smith, Jones" in took


def test_a_wide_file_with_gaps_and_no_sample_sizes(drafted, table):
    polls = table.drop(columns=["other", "sample_size"]).assign(gold=["5", "5", "#N/A", "6"] * 4, pirate="1")
    study, _ = drafted(polls)
    assert (study.recipe["optional"], study.recipe["parties"]["Other"]) == (["Gold"], [])
    assert prepare(study).data["primaryVotes"][0].tolist() == [400, 370, 100, 50, 80]


def test_a_long_file_with_two_questions_and_a_result(drafted, subject_of, table, same_data):
    about = [name for name in table if name not in SHARES]
    rows = pd.concat([table, table.loc[[2]].assign(pollster="Election result")])
    first = rows.melt(about, var_name="party", value_name="pct").assign(question="First")
    second = first[first.party.isin(SHARES[:2])].assign(question="Run-off", pct="50")
    study, _ = drafted(pd.concat([second, first]))
    assert study.recipe["where"] == {"question": "First"}
    assert same_data(prepare(study), subject_of(table))


@pytest.mark.parametrize("national", ["National", ""])
def test_state_polls_are_not_mixed_with_national_ones(drafted, subject_of, table, same_data, national):
    states = [table.assign(State=name, red="50", blue="27") for name in ("North", "North", "South")]
    study, _ = drafted(pd.concat([*states, table.assign(State=national)]))
    assert same_data(prepare(study), subject_of(table))


def test_a_file_of_many_terms_starts_three_years_back(drafted, table):
    days = pd.date_range(end="2024-01-01", periods=64, freq="60D")
    study, _ = drafted(pd.concat([table] * 4).drop(columns="start_date").assign(end_date=days))
    assert str(study.recipe["start"]) == "2020-12-31"


def test_settings_are_written_in(drafted, table):
    study, _ = drafted(table, **{"exclude": "Brio", "sample_size.cap": 900, "tightness": 9000, "ess": 400})
    assert (study.constants, study.sampling.ess) == ({"tightness": 9000}, 400)
    assert prepare(study).data["n"].tolist() == [900] * 8


def test_it_says_what_would_stop_the_run(drafted, table):
    table.loc[4, "red"] = ""
    assert re.search(r"will not run.*\n.*row 4, column red", drafted(table)[1][-1])


@pytest.mark.parametrize(
    ("columns", "message"), [(SHARES, "no columns of party shares"), (["start_date", "end_date"], "no column of dates")]
)
def test_a_file_that_holds_no_polls(drafted, table, columns, message):
    with pytest.raises(InputError, match=message):
        drafted(table.drop(columns=columns))


def test_every_commented_example_is_a_setting(drafted, table):
    text = re.sub(r"(?m)^# (\w+ = |\[)", r"\1", drafted(table)[0].source.read_text())
    recipe = tomllib.loads(text.replace("A party", "Green"))["recipe"]
    assert Recipe.model_validate(recipe).two_party_leader == "RED"


def test_the_manual_names_every_setting():
    manual = (SHIPPED / "docs" / "poll-recipes.md").read_text(encoding="utf-8")
    assert [name for name in Recipe.model_fields if f"`{name}" not in manual] == []


def test_a_margin_of_error_is_no_party(drafted, subject_of, table, same_data):
    assert same_data(prepare(drafted(table.assign(MoE="3.5"))[0]), subject_of(table))


@pytest.mark.parametrize("sides", [("Yes", "No"), ("Approve", "Disapprove")])
def test_both_sides_of_a_question_are_tracked_unless_there_are_parties(drafted, table, sides):
    answers = dict(zip(sides, ("45", "55"), strict=True))
    assert tuple(drafted(table.drop(columns=SHARES).assign(**answers))[0].recipe["parties"]) == sides
    assert not drafted(table.assign(**answers))[0].recipe["parties"].keys() & sides


def test_an_area_is_taken_only_if_it_is_the_nation(drafted, table):
    assert drafted(table.assign(area=["GB", "UK", "Wales", "Wales"] * 4))[0].recipe["where"] == {"area": ["GB", "UK"]}
    with pytest.raises(InputError, match=r"Canada, Ontario.*where\.area"):
        drafted(table.assign(area=["Canada", "Ontario"] * 8))
