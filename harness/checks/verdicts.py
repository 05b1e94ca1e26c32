"""Published cells and claims against ours, allowing for Monte Carlo error."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.fits.estimates import Estimate
from harness.study import Claim, Published

COLUMNS = ["study", "fit", "table", "row", "column", "published", "ours", "error", "verdict"]


def verdict(difference: float, margin: float, tolerance: float) -> str:
    """An unknown margin is NaN, and so inconclusive."""
    if abs(difference) + margin <= tolerance:
        return "matches"
    return "differs" if abs(difference) - margin > tolerance else "inconclusive"


def cell(estimates: Mapping[str, Estimate], table: str, row: str, column: str) -> tuple[float, float]:
    """Our value, and half the width of its 95% Monte Carlo interval."""
    try:
        found = estimates[table]
        at = found.table.frame.index.get_loc(row), found.table.frame.columns.get_loc(column)
    except KeyError as error:
        raise InputError(f"published cell {table}[{row}, {column}]: this fit's tables have no {error}") from None
    return float(found.table.frame.to_numpy()[at]), float(found.margin.to_numpy()[at])


def judge(published: Published, estimates: Mapping[str, Estimate], fit: str) -> pd.DataFrame:
    """One row a cell, inconclusive if there are no estimates. Where our value is pinned, `gap` is held or moved."""
    rows = []
    for (row, column), value in published.cells.items():
        ours, margin = cell(estimates, published.table, row, column) if estimates else (math.nan, math.nan)
        gap = ""
        for known in published.gaps:
            if estimates and known.fit == fit and column in known.ours.get(row, {}):
                gap = "moved" if verdict(ours - known.ours[row][column], margin, known.within) == "differs" else "held"
        judged = verdict(ours - value, margin, published.tolerance)
        rows.append([fit, published.table, row, column, value, ours, margin, judged, gap])
    return pd.DataFrame(rows, columns=[*COLUMNS[1:], "gap"])


def status(verdicts: pd.DataFrame) -> int:
    """The exit code. A replay is rough by nature, so only half or more of its cells inconclusive is a failure."""
    open_cells = verdicts[verdicts["gap"] == ""]
    if (open_cells["verdict"] == "differs").any() or (verdicts["gap"] == "moved").any():
        return 1
    unsure = (open_cells["verdict"] == "inconclusive").groupby([open_cells["study"], open_cells["fit"]])
    allowed = np.where(open_cells["fit"] == "replay", 0.49, 0)
    return 3 if (unsure.transform("mean") > allowed).any() else 0


def judge_claim(claim: Claim, study: str, estimates: Mapping[str, Mapping[str, Estimate]]) -> dict[str, float | str]:
    """`estimates` holds each of the three studies. The narrowing's margin treats them as independent."""
    (ours, a), (target, b), (other, c) = (
        cell(estimates[name], claim.table, claim.row, claim.column) for name in (study, claim.nearer_to, claim.than)
    )
    narrowing = abs(other - target) - abs(ours - target)
    same_side = (ours - target) * (other - target) > 0  # then the target's own error cancels
    margin = math.hypot(a, c, 0 if same_side else 2 * b)
    return {
        claim.nearer_to: target,
        claim.than: other,
        study: ours,
        "gap before": abs(other - target),
        "gap after": abs(ours - target),
        "error": margin,
        "verdict": "holds" if narrowing > margin else "fails" if narrowing < -margin else "inconclusive",
    }
