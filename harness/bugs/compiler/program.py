"""A model as steps from unbounded coordinates to its nodes, and the factors of its density."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf, prod

import numpy as np

from harness.arrays import Array, Data
from harness.bugs.compiler import transforms
from harness.bugs.graph.ancestry import Ancestry
from harness.bugs.graph.distributions import DISTRIBUTIONS
from harness.bugs.graph.functions import side
from harness.bugs.graph.laws import Law, tighter
from harness.bugs.graph.terms import Constant, Mask, Opaque, Read, Term, of_passes, reads, restrict, rewrite, walk
from harness.bugs.graph.unroll import Relation, by_pass, located, unroll
from harness.bugs.syntax import Model, Stochastic
from harness.errors import Declined

COORDINATES = "(coordinates)"  # a name that no model can use


@dataclass(frozen=True, eq=False)
class Step:
    """Gives cells their values. As a factor of the density it has a law, and as a simulation it draws from one."""

    line: int
    target: Read
    rule: Term | Law

    @property
    def count(self) -> int:
        return self.target.cells.shape[-1]

    @property
    def law(self) -> Law:
        assert isinstance(self.rule, Law)
        return self.rule

    @property
    def term(self) -> Term:
        assert isinstance(self.rule, Term)
        return self.rule

    @cached_property
    def reads(self) -> list[Read]:
        return reads(*self.rule.terms) if isinstance(self.rule, Law) else reads(self.rule)

    def part(self, passes: np.ndarray) -> "Step":
        if len(passes) == self.count:
            return self
        target = Read(self.target.shape, self.target.name, self.target.cells[..., passes])
        if isinstance(self.rule, Law):
            return Step(self.line, target, self.rule.map(lambda term: restrict(term, passes)))
        return Step(self.line, target, restrict(self.rule, passes))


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


class Graph:
    """The model block, from which steps are cut for any set of nodes."""

    def __init__(self, model: Model, data: Data) -> None:
        self.source = model.source
        data_block, self.block = unroll(model, data)
        self.ancestry = Ancestry(self.block)
        self.shapes = data_block.shapes | self.block.shapes
        self.fixed = {
            name: (self.block if name in self.block.shapes else data_block).values(name) for name in self.shapes
        }
        for relation in data_block.relations:
            if np.isnan(data_block.values(relation.target.name)[relation.target.cells]).any():
                raise self.declined(
                    relation.statement.line, f"only JAGS can work out {relation.target.name} in the data block"
                )

    def declined(self, line: int, why: str) -> Declined:
        return Declined(f"{self.source}:{line}: {why}")

    def owners(self, wanted: list[Read]) -> Mask:
        nodes = np.zeros(len(self.ancestry.observed) + 1, bool)  # the last stands for cells that no node defines
        for read in wanted:
            if read.name in self.ancestry.owner:
                nodes[self.ancestry.owner[read.name][read.cells]] = True
        return nodes[:-1]

    def steps(self, nodes: Mask) -> list[Step]:
        """Leaves out computed nodes that the data fix."""
        steps = []
        for relation in self.block.relations:
            passes = self.ancestry.passes(relation, nodes)
            if not relation.stochastic:
                passes = passes[
                    np.isnan(by_pass(self.fixed[relation.target.name][relation.target.cells]))[:, passes].any(0)
                ]
            if len(passes):
                with located(self.source, relation.statement):
                    steps.append(self._step(relation, passes))
        return steps

    def folded(self, term: Term) -> Term:
        """With every read of fixed cells made a constant."""

        def leaf(term: Term) -> Term:
            if isinstance(term, Read) and not np.isnan(values := self.fixed[term.name][term.cells]).any():
                return Constant(term.shape, values[..., None])
            return term

        return rewrite(term, leaf)

    def _step(self, relation: Relation, passes: np.ndarray) -> Step:
        statement = relation.statement
        for term in walk(*relation.terms):
            if isinstance(term, Opaque):
                raise self.declined(statement.line, f"hmc does not have the function {term.operation}")
        if not isinstance(statement, Stochastic):
            step = Step(statement.line, relation.target, relation.arguments[0]).part(passes)
            return Step(step.line, step.target, self.folded(step.term))
        if statement.distribution not in DISTRIBUTIONS:
            raise self.declined(statement.line, f"hmc does not have the distribution {statement.distribution}")
        law = Law(DISTRIBUTIONS[statement.distribution], relation.arguments, relation.lower, relation.upper)
        law.check(statement.distribution, relation.target.shape)
        step = Step(statement.line, relation.target, law).part(passes)
        return Step(step.line, step.target, step.law.map(self.folded))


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
                length, transform = (
                    length - 1,
                    transforms.square_roots if self._is_walk(priors) else transforms.log_ratios,
                )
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
            ends = [
                restrict(end, passes) if end and used else None
                for end, used in zip((lower, upper), pattern, strict=True)
            ]
            target = Read((), prior.target.name, prior.target.cells[passes])
            yield self._chart(
                prior.line, target, (), partial(_scalar_transform(prior.law, *ends), lower=ends[0], upper=ends[1])
            )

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
                raise self.declined(
                    step.line, "hmc takes dinterval only of a random scalar node, with fixed cut points"
                )
            edges = np.broadcast_to(cuts.value.reshape(cuts.size, -1), (cuts.size, step.count))
            edges = np.pad(edges, ((1, 1), (0, 0)), constant_values=((-inf, inf), (0, 0)))
            interval = np.clip(self.fixed[step.target.name][step.target.cells].astype(int), 0, cuts.size)
            passes = np.arange(step.count)
            low, high = limits.setdefault(time.name, np.full((2, len(self.fixed[time.name])), [[-inf], [inf]]))
            cells = np.broadcast_to(of_passes(time.cells, passes), step.count)
            np.maximum.at(low, cells, edges[interval, passes])
            np.minimum.at(high, cells, edges[interval + 1, passes])
        return limits

    def _is_scalar_node(self, read: Read) -> bool:
        return all(r.stochastic and not r.target.shape for r in self.block.relations if r.target.name == read.name)
