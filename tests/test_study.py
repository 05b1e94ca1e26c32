import datetime

import pytest

from harness.errors import InputError
from harness.study import built_in, load, parse_value, parse_values


@pytest.mark.parametrize("name", built_in())
def test_built_in_studies_load_and_find_their_models(name):
    assert load(name).model_file.is_file()


def test_a_bare_key_finds_its_table():
    study = load("zero-sum", ess=200, tightness=35000, as_of="2015-01-01", seed=4, **{"replay.chains": 5})
    assert (study.sampling.ess, study.constants, study.seed, study.replay.chains) == (200, {"tightness": 35000}, 4, 5)
    assert study.recipe["as_of"] == "2015-01-01"
    assert study.replay.burn_in == 10_000


def test_swapped_files_start_in_the_working_folder_and_others_beside_the_study(mean_study, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert load(mean_study).model_file == tmp_path / "mean.bug"
    assert load(mean_study, model="edit.bug").model_file == tmp_path / "elsewhere" / "edit.bug"
    assert load(mean_study, model="tracker").model_file.is_file()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "m.bug"\nmonitors = ["a"]', "monitors: no such setting; did you mean monitor"),
        ('model = "m.bug"\nseed = -1', r"seed: .* \(got -1\)"),
        ('model = "m.bug"\nformat = 2', "format"),
        ('title = "x"', "model: Field required"),
        ("model = m.bug", "not valid TOML.*line 1"),
        (
            'model = "m"\n[[published]]\ntable="t"\ntitle="t"\ntolerance=1\ncolumns=["a"]\nrows.r=[1,2]',
            "row r has 2 values for 1 columns",
        ),
    ],
)
def test_a_faulty_study_names_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        load(write("study.toml", text))


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="anchored"):
        load("anchord")


def test_a_study_saved_by_notepad_loads(tmp_path):
    (tmp_path / "s.toml").write_bytes('title = "Môn"\r\nmodel = "m.bug"\r\n'.encode("utf-8-sig"))
    assert load(tmp_path / "s.toml").title == "Môn"


def test_typed_values():
    assert [parse_value(text) for text in ("3", "true", "Morgan", "2015-01-02")] == [
        3,
        True,
        "Morgan",
        datetime.date(2015, 1, 2),
    ]
    assert parse_values("1,2.5") == [1, 2.5]
    assert parse_values("none,100") == ["none", 100]
    assert parse_values('[],["A","B"]') == [[], ["A", "B"]]


@pytest.mark.parametrize("key", ["seats", "recipe.history", "polls"])
def test_a_file_given_as_a_setting_is_in_the_working_folder(key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load("uk-snap", **{key: "uk_seats.csv"}).recipe[key.removeprefix("recipe.")] == tmp_path / "uk_seats.csv"
