"""Starting values that differ between chains. JAGS's own are the same for all, which blinds R-hat."""

from collections.abc import Iterator

import numpy as np

from harness.arrays import Array, Data
from harness.bugs.syntax import Stochastic, relations
from harness.engines.job import Job

_REACHES = (1, 1 / 4, 1 / 16, 1 / 64, 1 / 256)
_REAL = {"dnorm", "dt", "ddexp", "dlogis", "dmnorm", "dmnorm.vcov", "dmt", "dnt"}
_SCALED = {"dgamma", "dexp", "dlnorm", "dweib", "dchisqr", "df", "dgen.gamma", "dbeta", "dunif", "dscaled.gamma"}
_SIMPLEX = {"ddirch", "ddirich"}


def candidates(job: Job, typical: Data, given: Data, rng: np.random.Generator) -> Iterator[Data]:
    """Starts ever nearer to JAGS's `typical` values, for JAGS to take the first that the model allows."""
    priors: dict[str, list[Stochastic]] = {}
    for relation, _ in relations(job.model.body):
        if isinstance(relation, Stochastic):
            priors.setdefault(relation.target.name, []).append(relation)
    free = [name for name in job.layout.unknowns if name in typical and name not in given]
    # Half of each shift is shared down the first axis, so that the level of a long series differs too.
    shifts = {
        name: rng.uniform(-1, 1, typical[name].shape) + rng.uniform(-1, 1, typical[name].shape[1:]) for name in free
    }
    for reach in _REACHES:
        moved = {name: _moved(typical[name], priors[name], reach * shifts[name]) for name in free}
        yield {name: values for name, values in moved.items() if values is not None} | given
    yield given


def _moved(values: Array, priors: list[Stochastic], shift: Array) -> Array | None:
    """None leaves the variable to JAGS: it is discrete, a matrix, or of a kind that we do not know."""
    families = {prior.distribution for prior in priors}
    scaled = values * np.exp(0.3 * shift)
    if families <= _REAL and not any(prior.bounded_by for prior in priors):
        return values + shift
    if families <= _REAL | _SCALED:
        return np.where(values == 0, shift, scaled)
    if families <= _SIMPLEX and np.allclose(np.nan_to_num(values.sum(-1), nan=1), 1):
        return scaled / scaled.sum(-1, keepdims=True)
    return None
