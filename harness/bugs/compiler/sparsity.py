"""Which coordinates meet in a factor of the density, and which of them set the width of others."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from harness.arrays import Array
from harness.bugs.compiler.program import COORDINATES, Program
from harness.bugs.graph.terms import NUMPY, STRUCTURAL, Apply, Indices, Read, Term, operate, walk
from harness.errors import Declined

MAX_WORK = 400_000_000  # multiplications in one sparse product
MAX_ENTRIES = 40_000_000


@dataclass(frozen=True)
class Sparsity:
    pattern: csr_array  # holds every nonzero of the Hessian
    governed: Array  # for each coordinate, how many coordinates' prior widths it sets, shared with its co-parents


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


def find_sparsity(program: Program) -> Sparsity:
    flow = _Flow(program)
    factors = [flow.of_nodes([step.target, *step.law.terms]) for step in program.priors + program.likelihoods]
    spreads = [flow.of_nodes([p.law.parameters[i] for i in p.law.distribution.spread]) for p in program.priors]
    sizes = [np.full(len(v), p.target.cells.size / len(v)) for v, p in zip(spreads, program.priors, strict=True)]
    reach = flow.closure()
    cliques, widths = reach[np.concatenate(factors)], reach[np.concatenate(spreads)]
    governed = np.concatenate(sizes) / np.maximum(np.diff(widths.indptr), 1) @ widths
    return Sparsity(flow.product(cliques.T.tocsr(), cliques), governed)
