"""Which coordinates meet in a factor of the density, and which of them set the width of others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from harness.arrays import Array
from harness.bugs.compiler.program import COORDINATES, Program
from harness.bugs.compiler.steps import Step
from harness.bugs.graph.terms import NUMPY, STRUCTURAL, Apply, Indices, Read, Term, operate, walk
from harness.errors import Declined

MAX_WORK = 400_000_000  # multiplications in one sparse product
MAX_ENTRIES = 40_000_000


@dataclass(frozen=True)
class Sparsity:
    pattern: csr_array  # holds every nonzero of the Hessian
    governed: Array  # for each coordinate, about how many other coordinates' widths it sets


class _Flow:
    """A graph whose vertices are coordinates, cells and intermediate results, with edges to what each depends on."""

    def __init__(self, program: Program) -> None:
        self.program, self.size = program, 0
        self.edges: list[np.ndarray] = []
        self.first = {COORDINATES: self.new((program.size,))[0]}
        self.first |= {name: self.new((len(cells) + 1,))[0] for name, cells in program.fixed.items()}
        self.link(np.arange(program.size), np.arange(program.size))
        for step in [chart.step for chart in program.charts] + program.computed:
            self.link(*(self.vertices(term) for term in (step.target, step.term)))

    def new(self, shape: tuple[int, ...]) -> Indices:
        vertices = self.size + np.arange(np.prod(shape)).reshape(shape)
        self.size += vertices.size
        return vertices

    def link(self, children: Indices | None, parents: Indices | None) -> None:
        if children is not None and parents is not None:
            self.edges.append(np.reshape(np.broadcast_arrays(children, parents), (2, -1)))

    def vertices(self, root: Term) -> Indices | None:
        """Shaped `(*shape, passes)`; None for a constant."""
        found: dict[Term, Indices] = {}
        for term in walk(root):
            if isinstance(term, Read):
                found[term] = self.first[term.name] + term.cells
            elif isinstance(term, Apply) and (parents := [found[a] for a in term.arguments if a in found]):
                if term.operation in ("reshape", "permute", "select"):
                    vertices = operate(NUMPY, term.operation, [parents[0][..., None]], term.options)[..., 0]
                else:
                    vertices = self.meeting(parents, () if term.operation in STRUCTURAL else term.shape)
                found[term] = np.broadcast_to(vertices, (*term.shape, vertices.shape[-1]))
        return found.get(root)

    def meeting(self, parents: list[Indices], shape: tuple[int, ...] = ()) -> Indices:
        vertices = self.new((*shape, max(parent.shape[-1] for parent in parents)))
        for parent in parents:
            self.link(vertices, parent)
        return vertices

    def of_nodes(self, terms: list[Term]) -> Indices:
        """A vertex for each pass, or one for all, that depends on the terms."""
        parents = [found for found in map(self.vertices, terms) if found is not None]
        return self.meeting(parents) if parents else self.new((1,))

    def closure(self) -> csr_array:
        """The coordinates behind each vertex. Squaring follows a recursion of any depth in a few products."""
        edges = np.hstack(self.edges)
        reach = csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (self.size, self.size))
        while reach.indices.max() >= self.program.size:
            reach = self.product(reach, reach)
        return reach[:, : self.program.size]

    def product(self, left: csr_array, right: csr_array) -> csr_array:
        work = left @ np.diff(right.indptr).astype(float)
        if work.sum() > MAX_WORK or np.minimum(work, self.program.size).sum() > 2 * MAX_ENTRIES:
            raise too_dense(self.program.source)
        return left @ right


def too_dense(source: str) -> Declined:
    return Declined(f"{source}: too many unknowns depend directly on each other for hmc to factorise their Hessian")


def _products(program: Program) -> Iterator[tuple[Term, Term]]:
    """Where something multiplies unknown nodes directly, as a scale does in a non-centred hierarchy."""
    random = {prior.target.name for prior in program.priors}
    laws = [term for step in program.priors + program.likelihoods for term in step.law.terms]
    for term in walk(*laws, *(step.term for step in program.computed)):
        if isinstance(term, Apply) and term.operation in ("multiply", "divide"):
            for scale, scaled in (term.arguments, term.arguments[::-1]):
                if isinstance(scaled, Read) and scaled.name in random and not scale.shape:
                    yield scale, scaled


def find_sparsity(program: Program) -> Sparsity:
    flow = _Flow(program)
    factors = [flow.of_nodes([step.target, *step.law.terms]) for step in program.priors + program.likelihoods]

    def parameters(step: Step, spread: bool) -> list[Term]:
        return [term for i, term in enumerate(step.law.parameters) if (i in step.law.distribution.spread) == spread]

    def paired(setters: list[Term], subjects: list[Term]) -> tuple[Indices, ...]:
        return np.broadcast_arrays(flow.of_nodes(setters), flow.of_nodes(subjects))

    priors = [(flow.of_nodes(parameters(step, True)), step.target.cells.size) for step in program.priors]
    noises = [paired(parameters(step, True), parameters(step, False)) for step in program.likelihoods]
    products = [paired([scale], [scaled]) for scale, scaled in _products(program)]
    reach = flow.closure()

    governed = np.zeros(program.size)
    for setters, cells in priors:
        governed += _shares(reach[setters]) * cells / len(setters)
    for step, (setters, subjects) in zip(program.likelihoods, noises, strict=True):
        # Noise can shrink to nothing only if there are about as many unknowns as observations.
        if 2 * len(np.unique(reach[subjects].indices)) >= step.target.cells.size:
            governed += _shares(reach[setters]) * step.target.cells.size / len(setters)
    for setters, subjects in products:
        alone = np.diff(reach[setters].indptr) == 1
        governed += flow.product(reach[setters[alone]].T.tocsr(), reach[subjects[alone]]).sum(1)
    cliques = reach[np.concatenate(factors)]
    return Sparsity(flow.product(cliques.T.tocsr(), cliques), governed)


def _shares(rows: csr_array) -> Array:
    """Each row counts for 1, divided among its coordinates."""
    return 1 / np.maximum(np.diff(rows.indptr), 1) @ rows
