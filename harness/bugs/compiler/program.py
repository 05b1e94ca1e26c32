"""The factors of a model's density, and unbounded coordinates for its unknowns."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf, prod

import numpy as np

from harness.arrays import Array, Data
from harness.bugs.compiler import transforms
from harness.bugs.compiler.steps import Graph, Step
from harness.bugs.graph.distributions import DISTRIBUTIONS
from harness.bugs.graph.functions import side
from harness.bugs.graph.laws import Law, tighter
from harness.bugs.graph.terms import Constant, Read, Term, reads, restrict
from harness.bugs.graph.unroll import by_pass
from harness.bugs.syntax import Model
from harness.errors import Declined

COORDINATES = "(coordinates)"  # a name that no model can use


@dataclass(frozen=True)
class Chart:
    """The coordinates of some unknown nodes, and what they map to."""

    coordinates: Read
    step: Step
    log_jacobian: Term


def _scalar_transform(law: Law, lower: Term | None, upper: Term | None) -> Callable[..., transforms.Mapped]:
    """A uniform range that keeps well away from 0 needs no long tails, since it spans few orders of magnitude."""
    if law.distribution is DISTRIBUTIONS["dunif"] and isinstance(lower, Constant) and isinstance(upper, Constant):
        return transforms.eased if (upper.value <= 100 * lower.value).all() else transforms.interval
    return transforms.interval


class Program(Graph):
    """The part of a model that the data inform."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(model, data)
        ancestry = self.ancestry
        if not ancestry.stochastic.any():
            raise Declined(f"{self.source}: the model has no random node")
        self.priors = self.steps(ancestry.unknown)
        for prior in self.priors:
            if prior.law.distribution.values == "whole":
                raise self.declined(prior.line, f"{prior.target.name} is a discrete unknown")
        self.computed = self.steps(ancestry.informed & ~ancestry.stochastic)
        self.likelihoods = self.steps(ancestry.observed)
        self.size = 0
        self.charts = list(self._charts())

    @cached_property
    def start(self) -> Array:
        """Coordinates at the centre of each prior, where that is plain to see."""
        centres = {prior.target.name: np.zeros(prod(self.shapes[prior.target.name])) for prior in self.priors}
        for prior in self.priors:
            law, centre = prior.law, prior.law.parameters[0]
            plain = not (law.lower or law.upper or self._is_scale_mixture(prior))
            if law.distribution.centred and isinstance(centre, Constant) and plain:
                centres[prior.target.name][prior.target.cells] = centre.value[..., 0]
        start = np.zeros(self.size)
        for chart in self.charts:
            if chart.coordinates.shape == (target := chart.step.target).shape:
                start[chart.coordinates.cells] = centres[target.name][target.cells]
        return start

    def _charts(self) -> Iterator[Chart]:
        """All the vectors or matrices of a variable share one chart, in the order of their cells."""
        alike: dict[tuple, list[Step]] = defaultdict(list)
        limits = self._censoring()
        for prior in self.priors:
            if prior.target.shape:
                alike[prior.target.name, prior.target.shape, prior.law.distribution.values].append(prior)
            elif prior.law.distribution.values != "real":
                raise self.declined(prior.line, f"{prior.target.name} needs more than one element")
            elif prior.target.name not in limits and self._is_scale_mixture(prior):
                yield self._chart(prior.line, prior.target, (), partial(transforms.standardised, *prior.law.parameters))
            else:
                yield from self._scalar_charts(prior, limits)
        for (name, shape, values), priors in alike.items():
            cells = np.concatenate([prior.target.cells for prior in priors], -1)
            target = Read(shape, name, cells[..., np.argsort(by_pass(cells)[0])])
            length = target.size
            transform: transforms.Transform = transforms.interval
            if values == "definite":
                length, transform = side(target) * (side(target) + 1) // 2, transforms.definite
            elif values == "simplex":
                length -= 1
                transform = transforms.square_roots if self._is_walk(priors) else transforms.log_ratios
            yield self._chart(priors[0].line, target, (length,), transform)

    def _scalar_charts(self, prior: Step, limits: dict[str, Array]) -> Iterator[Chart]:
        """One chart for each pattern of finite bounds."""
        lower, upper = prior.law.bounds
        if prior.target.name in limits:
            low, high = (Constant((), end[prior.target.cells, None]) for end in limits[prior.target.name])
            lower, upper = tighter("maximum", lower, low), tighter("minimum", upper, high)
        finite = np.zeros((2, prior.count), bool)
        for row, end in zip(finite, (lower, upper), strict=True):
            row[:] = np.isfinite(end.value[:, 0]) if isinstance(end, Constant) else end is not None
        for pattern in np.unique(finite.T, axis=0):
            passes = np.flatnonzero((pattern == finite.T).all(1))
            low_end = restrict(lower, passes) if lower and pattern[0] else None
            high_end = restrict(upper, passes) if upper and pattern[1] else None
            transform = partial(_scalar_transform(prior.law, low_end, high_end), lower=low_end, upper=high_end)
            yield self._chart(prior.line, Read((), prior.target.name, prior.target.cells[passes]), (), transform)

    def _chart(self, line: int, target: Read, shape: tuple[int, ...], transform: transforms.Transform) -> Chart:
        cells = self.size + np.arange(prod(shape) * target.cells.shape[-1]).reshape(*shape, -1)
        self.size += cells.size
        coordinates = Read(shape, COORDINATES, cells)
        value, log_jacobian = transform(coordinates)
        return Chart(coordinates, Step(line, target, value), log_jacobian)

    def _is_scale_mixture(self, prior: Step) -> bool:
        """Whether normal nodes with fixed means each have an unknown scale of their own: too many funnels to follow."""
        law = prior.law
        if law.distribution is not DISTRIBUTIONS["dnorm"] or law.lower or law.upper or reads(law.parameters[0]):
            return False
        parents = self.ancestry.upstream(self.owners(prior.reads), stop=self.ancestry.stochastic)
        return 2 < prior.count <= (parents & self.ancestry.unknown).sum()

    def _is_walk(self, priors: list[Step]) -> bool:
        """Whether some of these nodes are parents of others."""
        parents = self.owners([read for prior in priors for read in prior.reads])
        parents = self.ancestry.upstream(parents, stop=self.ancestry.stochastic)
        return bool((parents & self.owners([prior.target for prior in priors])).any())

    def _censoring(self) -> dict[str, Array]:
        """The bounds that observed intervals put on each cell of the variables that they censor."""
        limits: dict[str, Array] = {}
        for step in self.likelihoods:
            if step.law.distribution is not DISTRIBUTIONS["dinterval"] or not step.reads:
                continue
            time, cuts = step.law.parameters
            if not isinstance(time, Read) or not isinstance(cuts, Constant) or not self._is_scalar_node(time):
                raise self.declined(step.line, "hmc takes dinterval only of a random scalar, with fixed cuts")
            edges = np.broadcast_to(cuts.value.reshape(cuts.size, -1), (cuts.size, step.count))
            edges = np.pad(edges, ((1, 1), (0, 0)), constant_values=((-inf, inf), (0, 0)))
            interval = np.clip(self.fixed[step.target.name][step.target.cells].astype(int), 0, cuts.size)
            passes = np.arange(step.count)
            low, high = limits.setdefault(time.name, np.full((2, len(self.fixed[time.name])), [[-inf], [inf]]))
            cells = np.broadcast_to(time.cells, step.count)
            np.maximum.at(low, cells, edges[interval, passes])
            np.minimum.at(high, cells, edges[interval + 1, passes])
        return limits

    def _is_scalar_node(self, read: Read) -> bool:
        return all(r.stochastic and not r.target.shape for r in self.block.relations if r.target.name == read.name)
