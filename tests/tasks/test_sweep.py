import pytest

import harness
from harness.errors import InputError


def check_means(result):
    means = result.cells.query("column == 'mean'")
    for vague, value, error in zip(means["vague"].astype(float), means["value"], means["error"], strict=True):
        assert value == pytest.approx(10 / (4 + vague), abs=2.5 * error)


def test_a_constant_is_changed_in_memory_and_fits_resume_from_the_cache(mean_study, own_cache):
    text = mean_study.with_suffix(".bug").read_text()
    check_means(harness.sweep(mean_study, {"vague": [1, 4]}))
    result = harness.sweep(mean_study, {"vague": [1, 4], "seed": [1, 2]})
    assert [point.run.cached for point in result.points] == [True, False, True, False]
    moves = result.influence.loc["posterior", "mu", "mean"]
    assert moves["seed"] < 2.5 * moves["noise"] < moves["vague"]
    assert mean_study.with_suffix(".bug").read_text() == text


def test_a_constant_may_share_a_name_with_a_column(write, in_process, tmp_path):
    model = write("m.bug", "model { error <- 1; x ~ dnorm(error, 1) }")
    result = harness.sweep(harness.load(model, chains=2), {"error": [0, 5]})
    assert result.influence.at[("posterior", "x", "mean"), "error (set)"] == pytest.approx(5, abs=0.3)
    harness.save(result, tmp_path / "out")
    assert "<img" in (tmp_path / "out" / "report.html").read_text()


def test_a_dask_cluster_runs_the_same_sweep(mean_study):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        result = harness.sweep(mean_study, {"vague": [1, 4]}, cache=False, cluster=cluster.scheduler_address)
        assert cluster.scheduler.task_prefixes
    check_means(result)


def test_each_pollster_is_left_out_in_turn(cli, tmp_path, in_process):
    result = cli(
        "sweep", "uk-snap", "--over", "exclude=each", "--set", "ess=100", "--set", "chains=2", "--out", tmp_path
    )
    assert result.code == 0
    assert all(label in result.out for label in ("none", "ICM", "YouGov", "What moves the answer"))
    assert (tmp_path / "sweep.csv").read_text().startswith("exclude,engine,table,row,column,value,error")


@pytest.mark.parametrize(
    ("over", "message"),
    [({}, "nothing to sweep"), ({"vage": [1]}, "vage"), ({"seed": range(1001)}, "the limit is 1,000")],
)
def test_a_bad_grid_is_refused_before_any_fit(mean_study, over, message):
    with pytest.raises(InputError, match=message):
        harness.sweep(mean_study, over)


def test_leaving_each_out_keeps_the_studys_own_exclusions(in_process):
    study = harness.load("uk-snap", exclude="ICM", ess=100, chains=2)
    assert all(point.label.startswith("ICM") for point in harness.sweep(study, {"recipe.exclude": "each"}).points)
