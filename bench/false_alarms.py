"""How often `check` calls an unchanged model changed, and how small a shift it catches.

Each seed's default fit is checked against a baseline made from the seed before it.

    python -m bench.false_alarms [STUDY] [SEEDS]
"""

import sys
from functools import partial

import numpy as np
from scipy.stats import binomtest

import harness
from harness.checks.baseline import baseline_of
from harness.checks.changes import find_changes
from harness.checks.profile import critical_value, differences, fences_of, measure
from harness.fits.many import in_parallel


def needed_shifts(baseline, fit, comparisons):
    """The least rise in the first party's vote, in points, that this check would catch: on the last day, and on all."""
    days, parties = fit.draws["walk"].shape[2:]
    positions = np.arange(days) * parties
    old = baseline.variables["walk"].profile().reindex(positions).reset_index(drop=True)
    centres = differences(old, measure(fit.draws["walk"], positions, fences_of(old))).query("aspect == 'centre'")
    needed = 100 * (critical_value(comparisons) * centres["error"] - centres["change"])
    return needed.iloc[-1], needed.min(), 100 * old["spread"].iloc[-1]


def trials(study, seeds):
    baseline, results = None, []
    for seed in seeds:
        fit = harness.fit(harness.load(study, seed=seed), engine="hmc", cache=False).trusted()
        if baseline:
            changes = find_changes(baseline, fit)
            results.append((changes.verdict != "unchanged", *needed_shifts(baseline, fit, 4 * changes.compared)))
        baseline = baseline_of(fit)
    return results


def main(study="zero-sum", seeds="100"):
    half = int(seeds) // 2
    runs = in_parallel([partial(trials, study, range(first, first + half + 1)) for first in (1000, 2000)], None)
    alarms, one_day, every_day, sd = np.vstack(runs).T
    low, high = binomtest(int(alarms.sum()), len(alarms)).proportion_ci()
    print(f"{alarms.sum():.0f} false alarms in {len(alarms)} checks of {study} (95% interval {low:.1%} to {high:.1%})")
    print(f"caught 9 times in 10: {np.quantile(one_day, 0.9):.3f} points on the last day (its sd is {sd.mean():.2f}),")
    print(f"or {np.quantile(every_day, 0.9):.3f} points on every day")


if __name__ == "__main__":
    main(*sys.argv[1:])
