import pytest

import harness
from harness.errors import InputError
from harness.study import built_in
from harness.tasks import check as check_module


@pytest.fixture
def edited(write):
    def edited(study, *pairs):
        text = harness.load(study).model_file.read_text()
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        return harness.load(study, model=write("edit.bug", text))

    return edited


@pytest.fixture
def no_sampling(monkeypatch):
    monkeypatch.setattr(check_module, "sample", lambda *_, **__: pytest.fail("it sampled"))


@pytest.mark.parametrize("name", built_in())
def test_every_built_in_study_ships_its_small_current_baseline(name, no_sampling):
    result = harness.check(name)
    assert result.verdict == "same model"
    assert result.baseline.stat().st_size < 300_000


def test_cosmetic_edits_need_no_sampling(edited, no_sampling):
    first = "walk[1, 1:PARTIES] ~ ddirch(alpha[])"
    pairs = [("pow(0.1, -2)", "100"), ("# kludge", "# a guess"), (first, ""), ("model {", f"model\n{{ {first};")]
    assert harness.check(edited("anchored", *pairs)).verdict == "same model"


def test_a_prior_of_the_same_density_elsewhere_is_a_change(edited):
    minor = "minors between 1% and 25%\n        beta[party] ~ dunif"
    result = harness.check(edited("refactored", (f"{minor}(250, 600)", f"{minor}(10, 360)")))
    assert result.verdict == "changed"
    assert [line[0] for line in result.diff] == ["-", "+"]
    walk = result.changes.largest.filter(regex="walk.*Coalition", axis=0)
    assert walk["change"].max() == pytest.approx(2.5, abs=0.3)


def test_a_looser_walk_is_a_change(edited):
    assert harness.check(edited("zero-sum", ("50000", "35000"))).verdict == "changed"


def test_accept_then_check(mean_study):
    with pytest.raises(InputError, match="no baseline yet"):
        harness.check(mean_study)
    assert harness.check(mean_study, accept=True).baseline == mean_study.with_suffix(".baseline.json")
    assert harness.check(harness.load(mean_study, vague=0.0100001)).verdict == "unchanged"
    assert harness.check(mean_study, resample=True).verdict == "unchanged"
    moved = harness.check(harness.load(mean_study, data={"N": 4, "y": [2, 3, 4, 5]}))
    assert (bool(moved), moved.verdict, moved.changed_data) == (False, "changed", ("y",))
    assert harness.check(harness.load(mean_study, monitor="mu,y")).changes.came == {"y": 4}


def test_more_missing_values_are_other_data(write):
    model = write("total.bug", "model { for (i in 1:length(y)) { y[i] ~ dnorm(5, 1) }\n total <- sum(y) }")
    harness.check(harness.load(model, data={"y": [1, None]}, monitor="total", chains=2), accept=True)
    assert (
        harness.check(harness.load(model, data={"y": [1, None, None]}, monitor="total", chains=2)).verdict == "changed"
    )


def test_an_unconverged_fit_is_never_a_baseline_or_a_pass(mean_study):
    hurried = harness.load(mean_study, time_limit=0.001, seed=77)
    assert harness.check(hurried, accept=True, engine="jags", cache=False).verdict == "inconclusive"
    assert not mean_study.with_suffix(".baseline.json").exists()


def test_accept_overwrites_only_a_baseline(mean_study):
    with pytest.raises(InputError, match="not a baseline"):
        harness.check(mean_study, mean_study.with_suffix(".json"), accept=True)


def test_accepting_a_built_in_study_leaves_its_own_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    harness.check(harness.load("uk-snap", prior_sd=0.2), accept=True)
    assert harness.check("uk-snap").baseline.resolve() == tmp_path / "uk-snap.baseline.json"


def test_the_pytest_plugin(pytester, mean_study):
    pytester.makepyfile(f"def test_model(harness_check):\n    harness_check({str(mean_study)!r})")
    pytester.runpytest_subprocess("--harness-accept").assert_outcomes(passed=1)
    model = mean_study.with_suffix(".bug")
    model.write_text(model.read_text().replace("0.01", "4"))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*changed: 1 of 1 nodes*", "+ vague <- 4"])


def test_a_change_to_the_seat_projection_is_caught():
    result = harness.check(harness.load("uk-snap", national_share="seat_mean"))
    assert (result.verdict, result.changed_data) == ("changed", ("projected seats",))
    assert "projected seats[con]" in result.changes.largest.index
