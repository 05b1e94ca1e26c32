"""Starting values that differ between chains. JAGS's own are the same for all, which blinds R-hat."""

from collections.abc import Iterator

import numpy as np

from harness.arrays import Array, Data
from harness.bugs.syntax import Stochastic, relations
from harness.engines.job import Job

_REACHES = (1, 1 / 4, 1 / 16, 1 / 64, 1 / 256)
_FARTHEST = 10  # times the typical value, or 1: a vague prior's own draws are absurd places to start
_DISCRETE = {
    "dbern",
    "dbin",
    "dbinom",
    "dbetabin",
    "dcat",
    "dhyper",
    "dmulti",
    "dnegbin",
    "dnbinom",
    "dpois",
    "dsample",
}
_REAL = {"dnorm", "dt", "ddexp", "dlogis", "dmnorm", "dmnorm.vcov", "dmt", "dnt"}
_SCALED = {"dgamma", "dexp", "dlnorm", "dweib", "dchisqr", "df", "dgen.gamma", "dbeta", "dunif", "dscaled.gamma"}


def candidates(job: Job, typical: Data, prior: Data, rng: np.random.Generator) -> Iterator[Data]:
    """Starts on the line from a `prior` draw to JAGS's `typical` values, for JAGS to take the first that it allows.

    Intervals, simplexes and positive definite matrices are all convex, so the line stays inside a prior's support.
    """
    families: dict[str, set[str]] = {name: set() for name in typical}
    for relation, _ in relations(job.model.body):
        if isinstance(relation, Stochastic) and relation.target.name in families:
            families[relation.target.name] |= {relation.distribution, *["bounded"] * bool(relation.bounded_by)}
    discrete, shifts = {}, {}
    for name, values in typical.items():
        drawn = np.where(np.isnan(values), np.nan, prior[name].reshape(values.shape)) if name in prior else None
        if not families[name] & _DISCRETE:
            shifts[name] = _nudge(values, families[name], rng) if drawn is None else _capped(drawn - values, values)
        elif drawn is not None:
            discrete[name] = drawn
    for reach in _REACHES:
        continuous = {name: typical[name] + 0.9 * reach * shift for name, shift in shifts.items()}
        if discrete:
            yield continuous | discrete
        yield continuous


def _capped(shift: Array, typical: Array) -> Array:
    limit = _FARTHEST * np.nanmax(np.abs(typical), initial=1)
    return shift * limit / np.nanmax(np.abs(shift), initial=limit)


def _nudge(values: Array, families: set[str], rng: np.random.Generator) -> Array:
    """For when JAGS cannot draw from the prior, as when a vague gamma gives a precision of 0."""
    shift = rng.uniform(-2, 2, values.shape)
    if families <= _REAL:
        return shift
    if families <= _REAL | _SCALED | {"bounded"}:
        return np.where(values == 0, shift, values * np.expm1(0.3 * shift))
    return 0 * values
