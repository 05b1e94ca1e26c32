"""The density check: JAGS, reading the same text, must give our log joint density and our derived nodes."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from harness.arrays import Array, Data, Shape
from harness.bugs.compiler.density import Density
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.values import Monitor, Store
from harness.bugs.graph.expressions import cell_name
from harness.bugs.graph.functions import total
from harness.bugs.graph.terms import Apply, each, walk
from harness.engines.jags import Oracle
from harness.engines.jags.process import Refused
from harness.errors import EngineError

POINTS = 3
DENSITY_TOLERANCE = (1e-6, 1e-11)  # absolute, and relative
NODE_TOLERANCE = (1e-10, 1e-8)


def check_density(
    oracle: Oracle,
    program: Program,
    density: Density,
    data: Data,
    keep: Mapping[str, Shape],
    points: Array,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Returns the worst errors. JAGS leaves out nodes that have neither a value nor data below them, as we do."""
    monitor = Monitor(program, keep, informed=True)
    store, density_errors, node_errors = monitor.store(points), [], []
    rounding = _rounding(program, store)
    for draw, coordinates in enumerate(points if program.likelihoods else ()):  # or else JAGS has no deviance
        point = density(coordinates)
        ours = point.value - point.log_jacobian
        try:
            theirs, node_error = _compare(oracle, store, draw, data)
        except Refused as error:
            raise EngineError(f"the density check failed: JAGS refuses one of hmc's draws: {error}") from None
        allowed = max(DENSITY_TOLERANCE[0] + DENSITY_TOLERANCE[1] * abs(ours), rounding[draw])
        if not abs(ours - theirs) <= allowed < np.inf:
            raise EngineError(f"the density check failed: hmc's log density is {ours:.15g}, and JAGS's {theirs:.15g}")
        density_errors.append(abs(ours - theirs))
        node_errors.append(node_error)
    if monitor.simulates:
        # For what is computed from simulated nodes. A vague prior may give values at the very edge of their support.
        with suppress(Refused):
            node_errors.append(_compare(oracle, monitor.store(points[:1], rng), 0, data)[1])
    return {
        "points": len(node_errors),
        "density_error": max(density_errors, default=0),
        "node_error": max(node_errors, default=0),
    }


def _rounding(program: Program, store: Store) -> Array:
    """What rounding can do to the log gammas, in JAGS as here. They cancel, so the density's size does not show it."""
    size = np.zeros(store.draws)
    for factor in program.priors + program.likelihoods:
        for term in walk(factor.law.log_density(factor.target)):
            if isinstance(term, Apply) and term.operation == "gammaln":
                size += store.value(total(each("abs", term))).mean(0) * factor.count
    return 2 * np.finfo(float).eps * size


def _compare(oracle: Oracle, store: Store, draw: int, data: Data) -> tuple[float, float]:
    """JAGS's log density given our random nodes, and the largest error in a computed one."""
    graph = store.graph
    values, computed = dict(data), {}
    for name in graph.block.defined:
        ours, owner = store[name][:, draw], graph.ancestry.owner[name]
        random = np.append(graph.ancestry.stochastic, True)[owner]  # cells that no node defines may hold data
        if not np.isnan(ours[random & (owner >= 0) & ~graph.block.given[name]]).all():
            values[name] = np.where(random, ours, np.nan).reshape(graph.shapes[name])
        if not np.isnan(ours[~random]).all():
            computed[name] = np.where(random, np.nan, ours)
    log_joint, found = oracle.evaluate(values, computed)
    worst = 0.0
    for name, ours in computed.items():
        theirs = found[name].ravel()
        errors = np.where(np.isnan(ours) | (ours == theirs), 0, np.abs(ours - theirs))
        if (wrong := ~(errors <= NODE_TOLERANCE[0] + NODE_TOLERANCE[1] * np.abs(np.nan_to_num(theirs)))).any():
            cell = int(wrong.argmax())
            node = cell_name(name, graph.shapes[name], cell)
            raise EngineError(f"the density check failed: {node} is {ours[cell]:.15g}, and {theirs[cell]:.15g} in JAGS")
        worst = max(worst, float(errors.max()))
    return float(log_joint), worst
