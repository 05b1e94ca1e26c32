"""The data that each kind of model gets, and what JAGS makes of the tracker."""

import numpy as np
import pytest

from harness import fit, load
from harness.engines.jags import Oracle
from harness.errors import InputError
from harness.fits.plan import plan
from harness.inputs import prepare
from harness.study import SHIPPED

FLOWS = {"last": {"Red": 100, "Blue": 0, "Green": 80, "Other": 50}}


def in_jags(study, monitors, **unknowns):
    """The log density and some nodes, with every unknown at 0 but those given."""
    job = plan(study).job
    values = {
        name: np.zeros(job.layout.shapes[name]) + unknowns.get(name, 0) for name in (*job.layout.unknowns, *unknowns)
    }
    with Oracle(job.text, job.model.source, ()) as oracle:
        return oracle.evaluate(job.data | values, monitors)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"as_of": "2015-06-01"}, r"exactly one `discontinuity`.* 2015-05-\d\d\), and the recipe has 0"),
        ({"discontinuity": "2015-02-09,2015-09-14"}, "the recipe has 2"),
        ({"where": {"pollster": "Morgan"}}, "Morgan is the only pollster"),
        ({"flows": {}}, "needs preference `flows`"),
        ({"common_error": 1}, "does not use `common_error`"),
        ({"flow_sd.Greens": 3}, "does not use `flow_sd`"),
    ],
)
def test_data_that_cannot_suit_a_published_model(settings, message):
    with pytest.raises(InputError, match=message):
        prepare(load("zero-sum", **settings))


def test_a_model_that_would_read_an_omitted_party_as_0(subject_of, table):
    table.loc[2, ["green", "other"]] = "", "23"
    published = {"model": SHIPPED / "jags" / "anchored.bug", "flows": FLOWS, "discontinuity": "2024-04-01"}
    with pytest.raises(InputError, match="does not use `reported`"):
        subject_of(table, optional="Green", **published)


def test_a_model_that_would_pass_over_an_anchor(subject_of, table, tmp_path):
    (tmp_path / "flat.bug").write_text("model { for (day in 1:PERIOD) { walk[day, 1:PARTIES] <- typical } }")
    with pytest.raises(InputError, match="cannot take an `anchor`"):
        subject_of(table, model=tmp_path / "flat.bug", anchor="2024-02-20")


def test_the_days_reach_every_anchor_and_mark_every_discontinuity(subject_of, table):
    subject = subject_of(table, anchor="2024-02-20,2024-06-01", discontinuity="2024-03-01,2024-04-01,2025-01-01")
    assert subject.data["anchorDay"].tolist() == [1, 103]
    assert np.flatnonzero(subject.data["isDiscontinuity"]).tolist() == [10, 41]
    assert subject.notes == ("The discontinuity of 2025-01-01 is left out: the fit covers 2024-02-20 to 2024-06-01.",)


def test_the_tracker_s_steps_are_the_size_of_sampling_error(study_of, table):
    study, step = study_of(table), 1e-6
    opinion = np.zeros((76, 3))
    opinion[1:4] = step * np.eye(3)
    walk = in_jags(study, ["walk"], opinion=opinion)[1]["walk"]
    slopes = (walk[1:4] - walk[0]) / step
    assert slopes.T @ slopes == pytest.approx(np.diag(walk[0]) - np.outer(walk[0], walk[0]), abs=1e-5)


def test_the_tracker_s_leans_sum_to_zero_only_without_an_anchor(study_of, table):
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 3))
    free, anchored = (
        np.log(in_jags(study_of(table, anchor=anchor), ["lean"], houseNoise=noise)[1]["lean"]).sum(axis=0)
        for anchor in ("", "2024-02-20")
    )
    assert np.abs(free).max() < 1e-12 < 0.01 < np.abs(anchored).max()


def test_the_tracker_with_one_pollster_two_parties_and_a_common_error(study_of, table):
    parties = {"Red": "red", "Other": []}
    study = study_of(table.assign(red="50"), exclude="Brio", parties=parties, common_error=2)
    nodes = in_jags(study, ["houseEffect"], commonNoise=1, houseNoise=0.3)[1]
    assert nodes["houseEffect"].ravel() == pytest.approx([0.02, -0.02], abs=1e-4)


def test_the_tracker_pools_an_omitted_party_and_varies_the_flows(study_of, table):
    table.loc[2, ["green", "other"]] = "", "23"
    study = study_of(table, optional="Green", flows=FLOWS, flow_sd={"Green": 5})
    density, nodes = in_jags(study, ["adjusted_poll", "walk", "TPP"], flowNoise=1)
    red, blue, green, other = nodes["walk"][0]
    assert np.isfinite(density)
    assert nodes["adjusted_poll"][:2].ravel() == pytest.approx(
        [red, blue, 0, green + other, *nodes["walk"][0]], abs=1e-9
    )
    assert nodes["TPP"][0] == pytest.approx(red + 0.85 * green + 0.5 * other)


@pytest.mark.slow
def test_the_tracker_agrees_with_the_published_model_that_it_generalises():
    """Their priors differ in form, so they agree to half a point and not to Monte Carlo error."""
    for name in ("zero-sum", "anchored"):
        published = fit(load(name)).tables["latest"]
        tracker = fit(load(name, model=SHIPPED / "jags" / "tracker.bug")).tables["latest"]
        assert tracker["median"].tolist() == pytest.approx(published["median"].tolist(), abs=0.5)
