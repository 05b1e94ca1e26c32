import math

import pandas as pd
import pytest

from harness.blocks import Table
from harness.checks.verdicts import judge, judge_claim, status, verdict
from harness.errors import InputError
from harness.fits.estimates import Estimate
from harness.study import Claim, Published


def estimates(values, error=0.01):
    frame = pd.DataFrame({"x": values}, list("abc")[: len(values)])
    return {"t": Estimate(Table("t", "", frame), frame * 0 + error, 1000)}


def exit_code(values, fit="converged", **more):
    published = Published(table="t", title="", tolerance=1, columns=["x"], rows=dict.fromkeys("abc", (0,)), **more)
    return status(judge(published, estimates(values), fit).assign(study="s"))


@pytest.mark.parametrize(
    ("difference", "margin", "expected"),
    [
        (-0.7, 0.3, "matches"),
        (0.8, 0.3, "inconclusive"),
        (1.2, 0.3, "inconclusive"),
        (-1.4, 0.3, "differs"),
        (0, 2, "inconclusive"),
        (0, math.nan, "inconclusive"),
    ],
)
def test_the_whole_interval_decides(difference, margin, expected):
    assert verdict(difference, margin, 1) == expected


def test_a_few_inconclusive_cells_fail_a_converged_fit_but_not_a_replay():
    assert (exit_code([0, 0, 0]), exit_code([0, 0, 2]), exit_code([0, 0, 1])) == (0, 1, 3)
    assert (exit_code([0, 0, 1], "replay"), exit_code([0, 1, 1], "replay")) == (0, 3)


def test_a_known_gap_fails_only_when_it_moves():
    gaps = [{"reason": "r", "within": 0.1, "ours": {"c": {"x": 2}}}]
    assert [exit_code([0, 0, ours], gaps=gaps) for ours in (2.05, 2.5, 0)] == [0, 1, 1]
    assert exit_code([0, 0, 2], "replay", gaps=gaps) == 1


def test_a_cell_that_we_lack_is_named():
    with pytest.raises(InputError, match=r"t\[c, x\]"):
        exit_code([0, 0])


@pytest.mark.parametrize(("ours", "expected"), [(1, "holds"), (3, "fails"), (-3, "fails"), (2.01, "inconclusive")])
def test_a_claim_of_narrowing(ours, expected):
    claim = Claim(text="", table="t", row="a", column="x", nearer_to="target", than="old")
    found = {"target": estimates([0]), "old": estimates([2]), "new": estimates([ours])}
    assert judge_claim(claim, "new", found)["verdict"] == expected
