import json

import arviz
import pandas as pd
import pytest


def test_run_writes_the_fixed_files(cli, mean_study, tmp_path):
    model, data, out = mean_study.with_suffix(".bug"), mean_study.with_suffix(".json"), tmp_path / "out"
    data.write_text(json.dumps({"N": 4, "y": [1, 2, 3, 4], "spare": 1}))
    result = cli("run", model, "--data", data, "--monitor", "mu", "--seed", 3, "--out", out, "--coda", "--json")
    record = json.loads(result.out)
    assert (result.code, record["engine"], record["converged"], record["seed"]) == (0, "jags", True, 3)
    assert record == json.loads((out / "run.json").read_text())
    assert "warning: The model does not use this data: spare" in result.err
    summary = pd.read_csv(out / "summary.csv")
    assert ",".join(summary.columns) == "quantity,mean,sd,median,q2.5,q97.5,mcse,ess,rhat"
    posterior = arviz.from_netcdf(out / "posterior.nc")
    assert float(arviz.ess(posterior)["mu"]) == pytest.approx(record["min_ess"], rel=1e-4)
    assert (out / "CODAindex.txt").read_text() == f"mu 1 {record['draws']}\n"
    coda = pd.read_csv(out / "CODAchain2.txt", sep=" ", header=None)[1]
    assert coda.to_numpy() == pytest.approx(posterior["posterior"]["mu"][1].to_numpy())


def test_an_unconverged_run_names_its_worst_node_and_shows_no_answer(cli, tmp_path):
    result = cli("run", "zero-sum", "--engine", "jags", "--set", "time_limit=1", "--set", "chains=2", "--out", tmp_path)
    assert result.code == 3
    assert "the worst node is" in result.out
    assert "Coalition" not in result.out.replace("CoalitionTPP", "")
    assert not (tmp_path / "movement.csv").exists()


def test_check_exit_codes(cli, mean_study):
    assert cli("check", mean_study).code == 2
    assert cli("check", mean_study, "--accept").code == 0
    assert cli("check", mean_study).out.startswith("same model")
    assert "could have been missed" in cli("check", mean_study, "--resample").out
    changed = cli("check", mean_study, "--set", "vague=4", "--json")
    assert (changed.code, json.loads(changed.out)["largest"][0]["quantity"]) == (1, "mu")
    assert cli("check", mean_study, "--set", "vague=4", "--tolerance", 5).code == 0


def test_lint(cli, write):
    found = cli("lint", "zero-sum")
    assert found.code == 1
    assert "zero_sum.bug:" in found.out
    assert cli("lint", "corrected").code == 0
    model = write("m.bug", "model { x ~ dnorm(PERIODS, 1) }")
    assert cli("lint", model).code == 0
    assert json.loads(cli("lint", model, "--study", "zero-sum", "--json").out)[0]["code"] == "undefined-name"


def test_init_never_overwrites(cli, write):
    study = write("study.toml", "mine")
    assert cli("init", "polls.csv", "--out", study).code == 2
    assert study.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "nothing"], "no such file"),
        (["run", "zero-sum", "--set", "as_of"], "KEY=VALUE"),
        (["run", "zero-sum", "--set", "asof=2015-01-01"], "did you mean as_of"),
        (["run", "zero-sum", "--set", "tightness=loose"], "tightness"),
        (["run", "zero-sum", "--polls", "none.csv"], "none.csv"),
        (["run", "zero-sum", "--model", "none.bug"], "none.bug"),
        (["run", "zero-sum", "--engine", "stan"], "stan"),
        (["run", "zero-sum", "--engine", "hmc", "--replay"], "a replay runs in JAGS"),
        (["run", "zero-sum", "--module", "nope"], "glm"),
        (["run", "zero-sum", "--out", __file__], "is a file"),
        (["run", __file__], "test_commands.py:1"),
        (["check", "zero-sum", "--tolerance", "-1"], "tolerance"),
        (["calibrate", "zero-sum", "--fits", "3"], "from 20"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, arguments, cause):
    result = cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_bare_settings_of_a_replay_are_the_replays(cli, mean_study):
    result = cli("run", mean_study, "--replay", "--set", "chains=3", "--set", "iterations=500", "--set", "thin=5")
    assert "3 chains of 100 draws" in result.out
