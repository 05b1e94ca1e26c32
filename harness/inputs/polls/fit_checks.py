"""Does the fit bear out the model: its zero sums, and each pollster's scatter?"""

import numpy as np
import pandas as pd

from harness.arrays import Array, Pooled
from harness.blocks import Table
from harness.inputs.polls.estimates import interval
from harness.inputs.polls.reading import Polls

ZERO = 1e-6  # above the rounding of single precision, and far below any house effect
TAIL = 0.025
MOST_DRAWS = 500


def zero_sum_table(draws: Pooled) -> Table | None:
    """The monitors with which the zero-sum text watches the one house effect that two constraints share."""
    worst = {name: np.abs(values).max() for name, values in draws.items() if name.startswith("monitorHouseEffect")}
    if not worst:
        return None
    rows = {name: (f"{size:.1e}", "zero" if size < ZERO else "NOT ZERO") for name, size in worst.items()}
    frame = pd.DataFrame.from_dict(rows, "index", columns=["largest size", "verdict"]).rename_axis("monitor")
    return Table("zero_sums", "Do the house effects sum to zero?", frame, f"Each must be under {ZERO:g} in every draw.")


def residuals(fitted: Array, polls: Polls) -> Array:
    """Pearson residuals by draw, poll and party; 0 for a party that a poll omits."""
    counts = polls.counts
    fitted = fitted[:: -(-len(fitted) // MOST_DRAWS)].astype(float)
    expected = counts.sum(axis=1, keepdims=True) * fitted / fitted.sum(axis=2, keepdims=True)
    return np.divide(
        counts - expected,
        np.sqrt(expected),
        out=np.zeros_like(expected),
        where=polls.shares.notna().to_numpy() & (expected > 0),
    )


def scatter_by_pollster(fitted: Array, polls: Polls) -> pd.DataFrame:
    """A posterior predictive check of Pearson's statistic, whose replicates are chi-squared."""
    from scipy.special import chdtrc

    by_poll = (residuals(fitted, polls) ** 2).sum(axis=2)
    freedom = polls.shares.count(axis=1).to_numpy() - 1
    rows = []
    for pollster in polls.pollsters:
        own = (polls.about.pollster == pollster).to_numpy()
        statistic, degrees = by_poll[:, own].sum(axis=1), freedom[own].sum()
        p = chdtrc(degrees, statistic).mean()
        verdict = "noisier" if p < TAIL else "steadier" if p > 1 - TAIL else "as expected"
        rows.append((own.sum(), np.sqrt(statistic.mean() / degrees), p, verdict))
    return pd.DataFrame(rows, polls.pollsters, ["polls", "scatter", "p", "verdict"])


def pollster_table(draws: Pooled, polls: Polls) -> Table | None:
    if "adjusted_poll" not in draws:
        return None
    frame = scatter_by_pollster(draws["adjusted_poll"], polls)
    note = (
        "Scatter is the polls' spread around the model's fitted values, as a multiple of the sampling error at the "
        "sample sizes used. p is the chance that polls simulated from the fit scatter more: under "
        f"{TAIL} is noisier, and over {1 - TAIL} steadier, as from weighting, overlapping samples, herding or a "
        "sample size set low."
    )
    if "houseEffect" in draws:
        parties = polls.shares.columns
        frame["off on"] = [
            _leanings(interval(draws["houseEffect"][:, house], parties)[reported])
            for house, reported in enumerate(polls.reports.to_numpy())
        ]
        note += " A pollster is off on a party if the 95% interval of that house effect, in points, leaves out 0."
    return Table("pollsters", "Who is off, and who is noisier or steadier than their samples allow", frame, note, 2)


def _leanings(effects: pd.DataFrame) -> str:
    clear = effects["median"][(effects["q2.5"] > 0) | (effects["q97.5"] < 0)]
    return (
        ", ".join(f"{party} {size:+.1f}" for party, size in clear.sort_values(key=abs, ascending=False).items())
        or "none"
    )
