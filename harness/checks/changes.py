"""What differs between a baseline and a fit by more than noise, in the user's units."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.checks.baseline import Baseline, Variable, axis_labels
from harness.checks.profile import critical_value, differences, fences_of, measure
from harness.engines.diagnostics import defined
from harness.fits.fit import Fit

_SERIES = 20  # a first axis this long is reported in ranges
_JOIN = 7  # ranges this close are one


@dataclass(frozen=True)
class Changes:
    verdict: str  # unchanged, changed or inconclusive
    largest: pd.DataFrame  # one row for each run of nodes that moved, largest first
    moved: int  # nodes
    beyond: bool  # whether they are clearly past the tolerance
    compared: int
    could_miss: dict[str, float]  # by variable: the largest shift of a centre that these runs leave open
    came: dict[str, int]  # nodes, by variable
    went: dict[str, int]


def find_changes(baseline: Baseline, fit: Fit, tolerance: float = 0) -> Changes:
    """Nodes are matched by label, so a longer window or another order of pollsters compares like with like."""
    frames, came, went = [], {}, {}
    for name in dict.fromkeys([*baseline.variables, *fit.run.monitors]):
        old = _old_nodes(baseline.variables[name]) if name in baseline.variables else {}
        new = _new_nodes(fit, name) if name in fit.run.monitors else {}
        shared = [labels for labels in new if labels in old]
        came[name], went[name] = len(new) - len(shared), len(old) - len(shared)
        if shared:
            before = baseline.variables[name].profile().loc[[old[key] for key in shared]].reset_index(drop=True)
            after = measure(fit.draws[name], np.array([new[key] for key in shared]), fences_of(before))
            frames.append(_located(differences(before, after), name, shared, fit))
    came, went = ({name: count for name, count in counts.items() if count} for counts in (came, went))
    if not frames:
        return Changes("changed", pd.DataFrame(), 0, False, 0, {}, came, went)
    tests = pd.concat(frames, ignore_index=True)
    critical = critical_value(len(tests))
    real, size, margin = tests["z"].abs() > critical, tests["change"].abs(), critical * tests["error"]
    beyond = real & ((size - margin > tolerance) | (tolerance == 0))
    unsure = (real & ~beyond & (size + margin > tolerance)) | tests["z"].isna()
    shown = tests[beyond if beyond.any() else unsure]
    centres = tests["aspect"] == "centre"
    open_shifts = (size + margin)[centres].groupby(tests["variable"], sort=False).max()
    return Changes(
        verdict="changed" if beyond.any() or went else "inconclusive" if unsure.any() else "unchanged",
        largest=_ranges(shown),
        moved=len(shown[["variable", "node"]].drop_duplicates()),
        beyond=bool(beyond.any()),
        compared=int(centres.sum()),
        could_miss={str(name): shift for name, shift in open_shifts.items() if shift > 1e-9},  # the rest are constants
        came=came,
        went=went,
    )


def _old_nodes(variable: Variable) -> dict[tuple[str, ...], int]:
    return {labels: position for position, labels in enumerate(variable.labels()) if variable.nodes[position]}


def _new_nodes(fit: Fit, name: str) -> dict[tuple[str, ...], int]:
    labels = list(itertools.product(*axis_labels(fit, name).values()))
    return {labels[position]: position for position in defined(fit.draws[name])}


def _located(tests: pd.DataFrame, name: str, nodes: list[tuple[str, ...]], fit: Fit) -> pd.DataFrame:
    """Adds where each test is: its `step` along a series, if the variable is one, and the rest of its labels."""
    first = next(iter(axis_labels(fit, name).values()), [])
    steps = {label: step for step, label in enumerate(first)} if len(first) >= _SERIES else {}
    places = pd.DataFrame(
        [(steps[at[0]], at[0], ", ".join(at[1:])) if steps else (0, "", ", ".join(at)) for at in nodes],
        columns=["step", "along", "across"],
    )
    percent = name in fit.subject.percentages
    tests[["before", "change", "error"]] *= 100 if percent else 1
    return tests.join(places).assign(variable=name, node=tests.index, unit="points" if percent else "")


def _ranges(tests: pd.DataFrame) -> pd.DataFrame:
    """One row for each lone node or stretch of a series. A moved centre drags the tails, and speaks for them."""
    rows = []
    for (name, across), series in tests.sort_values("step").groupby(["variable", "across"], sort=False):
        for _, run in series.groupby((series["step"].diff() > _JOIN).cumsum()):
            leading = next((run[run["aspect"] == a] for a in ("centre", "spread") if (run["aspect"] == a).any()), run)
            peak, (first, last) = leading.iloc[leading["change"].abs().argmax()], run["along"].iloc[[0, -1]]
            where = ", ".join(filter(None, [first if first == last else f"{first} to {last}", str(across)]))
            rows.append(
                {
                    "quantity": f"{name}[{where}]" if where else name,
                    "aspect": peak["aspect"],
                    "largest at": peak["along"],
                }
                | {"before": peak["before"], "after": peak["before"] + peak["change"]}
                | {key: peak[key] for key in ("change", "error", "unit")}
            )
    if not rows:
        return pd.DataFrame()
    frame = pd.DataFrame(rows).set_index("quantity")
    # Sizes compare only within a unit; elsewhere the clearest change comes first.
    weight = frame["change"].abs() / np.where(frame["unit"] == "", frame["error"], 1)
    return frame.iloc[np.lexsort([-weight, frame["unit"] == ""])]
