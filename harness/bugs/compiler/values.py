"""The values of nodes for many draws at once, in NumPy: computed, or simulated where no data depend on them."""

from collections.abc import Iterator, Mapping
from math import prod

import numpy as np

from harness.arrays import Array, Data, Pooled, Shape
from harness.bugs.compiler.program import COORDINATES, Program
from harness.bugs.compiler.schedule import in_turn, schedule
from harness.bugs.compiler.steps import Graph, Step
from harness.bugs.graph.laws import Law
from harness.bugs.graph.terms import Mismatch, Read, Term, evaluate
from harness.bugs.graph.unroll import by_pass
from harness.bugs.layout import Layout
from harness.bugs.syntax import Model
from harness.errors import InputError

_CELLS_AT_ONCE = 1_000_000


class Store:
    """Each variable as (cell, draw), starting from what the data fix."""

    def __init__(self, graph: Graph, draws: int) -> None:
        self.graph, self.draws = graph, draws
        self.arrays: Data = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self.arrays:
            self.arrays[name] = np.repeat(self.graph.fixed[name][:, None], self.draws, 1)
        return self.arrays[name]

    def value(self, term: Term) -> Array:
        return evaluate(term, lambda read: self[read.name][read.cells])

    def run(self, steps: list[Step], rng: np.random.Generator | None = None) -> None:
        for step in steps:
            try:
                if isinstance(step.rule, Law):
                    assert rng
                    with np.errstate(all="ignore"):
                        value = step.rule.draw(rng, (step.count, self.draws), self.value)
                else:
                    value = self.value(step.rule)
            except (Mismatch, ValueError) as error:
                why = f"some draws give {step.target.name} invalid parent values ({str(error).split('.')[0]})"
                raise InputError(f"{self.graph.source}:{step.line}: {why}") from None
            self[step.target.name][step.target.cells] = value

    def log_density(self, factor: Step) -> Array:
        """Shaped (node, draw)."""
        graph = self.graph
        return np.broadcast_to(
            self.value(factor.law.exact_log_density(graph.folded(factor.target))), (factor.count, self.draws)
        )


def _leading(graph: Graph, name: str, shape: Shape) -> Read:
    whole = graph.shapes[name]
    cells = np.arange(prod(whole)).reshape(whole if len(whole) == len(shape) else shape)
    return Read(shape, name, cells[..., None][tuple(map(slice, shape))])


def _batches(graph: Graph, draws: int) -> Iterator[slice]:
    size = max(16, _CELLS_AT_ONCE // sum(map(len, graph.fixed.values())))
    return (slice(start, min(start + size, draws)) for start in range(0, draws, size))


class Monitor:
    """Turns coordinates into variables, each trimmed to a leading shape. It runs only the steps that these need."""

    def __init__(self, program: Program, shapes: Mapping[str, Shape], informed: bool = False) -> None:
        """If `informed`, it also works out every node on which data depend."""
        self.program, ancestry = program, program.ancestry
        self.wanted = [_leading(program, name, shape) for name, shape in shapes.items()]
        charts = [chart.step for chart in program.charts]
        settled = ancestry.unknown | ancestry.observed
        nodes = program.owners(self.wanted + [read for step in charts for read in step.reads])
        nodes = ancestry.upstream(nodes | (informed & ancestry.informed), stop=settled) & ~settled
        self.steps = in_turn(schedule(program, charts + program.steps(nodes)))
        self.simulates = any(isinstance(step.rule, Law) for step in self.steps)

    def store(self, coordinates: Array, rng: np.random.Generator | None = None) -> Store:
        """Without random numbers, whatever needs simulation stays NaN."""
        store = Store(self.program, len(coordinates))
        store.arrays[COORDINATES] = coordinates.T
        store.run(self.steps if rng else self._without_simulation(), rng)
        return store

    def _without_simulation(self) -> list[Step]:
        """Leaves out the simulated nodes and all that is computed from them."""
        unknown = {name: np.zeros(len(cells), bool) for name, cells in self.program.fixed.items()}
        steps = []
        for step in self.steps:
            left_out = np.full(step.count, isinstance(step.rule, Law))
            for read in step.reads:
                if read.name != COORDINATES:
                    left_out |= by_pass(unknown[read.name][read.cells]).any(0)
            unknown[step.target.name][step.target.cells[..., left_out]] = True
            if not left_out.all():
                steps.append(step.part(np.flatnonzero(~left_out)))
        return steps

    def __call__(self, coordinates: Array, rng: np.random.Generator) -> Pooled:
        values: Pooled = {read.name: np.empty((len(coordinates), *read.shape)) for read in self.wanted}
        for batch in _batches(self.program, len(coordinates)):
            store = self.store(coordinates[batch], rng)
            for read in self.wanted:
                values[read.name][batch] = np.moveaxis(store[read.name][read.cells[..., 0]], -1, 0)
        return values


def pointwise(model: Model, layout: Layout, data: Data, draws: Pooled) -> Pooled:
    """The log likelihood of each observed variable as (draw, node), with nodes in the order of their first cells.

    `draws` hold the unknowns, discrete ones too, and may lack trailing rows on which no data depend.
    """
    graph = Graph(model, data)
    ancestry = graph.ancestry
    factors = graph.steps(ancestry.observed)
    parents = graph.owners([read for factor in factors for read in factor.reads])
    steps = in_turn(
        schedule(graph, graph.steps(ancestry.upstream(parents, ancestry.stochastic) & ~ancestry.stochastic))
    )
    count = len(next(iter(draws.values())))
    given = {name: _leading(graph, name, draws[name].shape[1:]).cells[..., 0] for name in layout.unknowns}
    found = {factor: np.empty((count, factor.count)) for factor in factors}
    for batch in _batches(graph, count):
        store = Store(graph, batch.stop - batch.start)
        for name, cells in given.items():
            store[name][cells] = np.moveaxis(draws[name][batch], 0, -1)
        store.run(steps)
        for factor in factors:
            found[factor][batch] = store.log_density(factor).T
    pooled: Pooled = {}
    for name in layout.observed:
        own = [factor for factor in factors if factor.target.name == name]
        first_cells = np.concatenate([factor.target.cells.reshape(-1, factor.count)[0] for factor in own])
        pooled[name] = np.hstack([found[factor] for factor in own])[:, np.argsort(first_cells)]
    return pooled
