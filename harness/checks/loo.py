"""Predictive fit by PSIS-LOO, on the observations that the fits share."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.arrays import Array, pool
from harness.bugs.layout import lay_out
from harness.bugs.parser import parse
from harness.bugs.syntax import Model, Stochastic, relations
from harness.errors import Declined
from harness.fits.fit import Fit

_MOST_DRAWS = 1000  # a chain


@dataclass(frozen=True)
class Loo:
    frame: pd.DataFrame | None
    notes: list[str]


def compare_loo(fits: Mapping[str, Fit]) -> Loo:
    if not all(fit.converged for fit in fits.values()):
        return Loo(None, ["PSIS-LOO needs converged fits."])
    models = {name: parse(fit.text, fit.study.model_file.name) for name, fit in fits.items()}
    layouts = {name: lay_out(models[name], fit.data) for name, fit in fits.items()}
    first = next(iter(fits.values()))
    observed = list(dict.fromkeys(variable for layout in layouts.values() for variable in layout.observed))
    shared = [
        variable
        for variable in observed
        if all(variable in layout.observed for layout in layouts.values())
        and all(variable in fit.data for fit in fits.values())
        and all(np.array_equal(fit.data[variable], first.data[variable], equal_nan=True) for fit in fits.values())
    ]
    # A few values pinned into a latent series are part of the model, not observations to predict.
    latent = {name for layout in layouts.values() for name in layout.unknowns}
    shared = [name for name in shared if name not in latent or np.isnan(first.data[name]).mean() < 0.9]
    if tricks := [name for name in shared if _is_trick(first.data[name])]:
        return Loo(None, [f"No PSIS-LOO: {tricks[0]} looks like the zeros or ones trick, whose scale is arbitrary."])
    if any(_is_censored(model) for model in models.values()):
        return Loo(None, ["No PSIS-LOO: censored observations would go unscored, and that would bias the ranking."])
    cells, *others = (layout.observed_cells for layout in layouts.values())
    if not shared or not all(np.array_equal(cells[name], other[name]) for other in others for name in shared):
        return Loo(None, ["No PSIS-LOO: these fits do not share their observations."])
    from harness.bugs.compiler import pointwise

    terms: dict[str, Array] = {}
    for name, fit in fits.items():
        draws = {key: values[:, :: 1 + (fit.run.draws - 1) // _MOST_DRAWS] for key, values in fit.draws.items()}
        try:
            found = pointwise(models[name], layouts[name], fit.data, pool(draws))
        except Declined as reason:
            return Loo(None, [f"No PSIS-LOO: the likelihood of {name} cannot be compiled: {reason}"])
        joined = np.concatenate([found[variable] for variable in shared], 1)
        terms[name] = np.array(np.split(joined, fit.run.chains), float)
    if len({values.shape[-1] for values in terms.values()}) > 1:
        return Loo(None, ["No PSIS-LOO: these models group the same data into different observations."])
    return _scored(terms, shared)


def _is_censored(model: Model) -> bool:
    return any(isinstance(one, Stochastic) and one.distribution == "dinterval" for one, _ in relations(model.body))


def _is_trick(values: Array) -> bool:
    return values.size > 1 and bool((values == 0).all() or (values == 1).all())


def _leave_out(terms: Array) -> Array:
    """The elpd, Pareto k and effective parameters of one observation, from its (chain, draw) log likelihood."""
    from arviz_stats.base import array_stats

    try:
        with warnings.catch_warnings(action="ignore"):  # our note says the same, with the fit's name
            return np.array(array_stats.loo(terms, chain_axis=0, draw_axis=1), float)
    except ValueError:  # the likelihood takes too few values to smooth
        elpd = terms.min() - np.log(np.mean(np.exp(terms.min() - terms)))
        return np.array([elpd, 0, np.log(np.exp(terms).mean()) - elpd])


def _scored(terms: Mapping[str, Array], shared: list[str]) -> Loo:
    rows, pointwise, notes = {}, {}, [f"Scored on {', '.join(shared)}. A higher elpd predicts better."]
    for name, values in terms.items():
        pointwise[name], pareto, effective = np.array([_leave_out(terms) for terms in np.moveaxis(values, 2, 0)]).T
        if fixed := int((np.ptp(values, (0, 1)) == 0).sum()):
            notes.append(f"{fixed} observations in {name} have a fixed likelihood and add nothing.")
        limit = min(0.7, 1 - 1 / np.log10(values[..., 0].size))
        rows[name] = {"elpd": pointwise[name].sum(), "p_loo": effective.sum(), "high k": (pareto > limit).sum()}
        if rows[name]["high k"]:
            notes.append(
                f"Warning: {rows[name]['high k']} of {len(pareto)} observations have Pareto k above {limit:.2f} "
                f"in {name}, so its elpd may be too high."
            )
    best = pointwise[max(rows, key=lambda name: rows[name]["elpd"])]
    for name, row in rows.items():
        row |= {
            "behind best": (best - pointwise[name]).sum(),
            "se": np.sqrt(len(best) * (best - pointwise[name]).var()),
        }
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("fit")
    return Loo(frame[["elpd", "behind best", "se", "p_loo", "high k"]], notes)
