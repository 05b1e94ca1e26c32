"""Priors whose bounds, not the data, decide the answer."""

from collections.abc import Iterator

import numpy as np

from harness.arrays import Array, node_draws, node_name
from harness.bugs.constants import named_constants, value_of
from harness.bugs.graph.unroll import unroll
from harness.bugs.lint import Finding
from harness.bugs.syntax import Model, Stochastic
from harness.engines.diagnostics import indices
from harness.fits.fit import Fit

_LISTED = 4


def piled_up(model: Model, fit: Fit) -> list[Finding]:
    known = named_constants(model) | {name: values.item() for name, values in fit.data.items() if values.size == 1}
    _, block = unroll(model, fit.data)
    findings = []
    for relation in block.relations:
        prior, name = relation.statement, relation.target.name
        if not isinstance(prior, Stochastic) or name not in fit.draws:
            continue
        draws = fit.draws[name].reshape(-1, *fit.draws[name].shape[2:])
        cells = indices(relation.target.cells.ravel(), block.shapes[name])
        kept = [cell for cell in cells if all(map(int.__lt__, cell, draws.shape[1:]))]
        for side, bound, width in _chosen_bounds(prior, known):
            if piled := [
                node_name(name, cell) for cell in kept if _piles_up(np.abs(node_draws(draws, cell) - bound), width)
            ]:
                nodes = ", ".join(piled[:_LISTED]) + f" and {len(piled) - _LISTED} more" * (len(piled) > _LISTED)
                message = (
                    f"the posterior of {nodes} piles up against this prior's {side} bound, {bound:g}, so the bound "
                    "decides the answer; widen the prior, or check that it was meant for this node"
                )
                findings.append(Finding(model.source, prior.line, prior.column, "prior-pile-up", message))
    return findings


def _chosen_bounds(prior: Stochastic, known: dict[str, float]) -> Iterator[tuple[str, float, float]]:
    """Bounds that nature sets are no mistake: 0, and the ends of a probability or a correlation."""
    uniform = prior.distribution == "dunif" and len(prior.arguments) == 2
    lower, upper = (value_of(bound, known) for bound in (prior.arguments if uniform else (prior.lower, prior.upper)))
    if lower is not None and upper is not None and (lower, upper) not in ((0, 1), (-1, 1)):
        yield from ((side, at, upper - lower) for side, at in (("lower", lower), ("upper", upper)) if at != 0)


def _piles_up(distances: Array, width: float) -> bool:
    """Half the mass lies in the last eighth of the range, and the density does not fall away towards the bound."""
    median = np.median(distances)
    return bool(median < width / 8 and np.mean(distances < median / 4) > 0.1)
