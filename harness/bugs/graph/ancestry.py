"""Which nodes lie upstream of which. A node is one pass of one relation."""

from math import prod

import numpy as np

from harness.bugs.graph.terms import Indices, Mask, of_passes
from harness.bugs.graph.unroll import Block, Relation, by_pass


class Ancestry:
    """Nodes are numbered relation by relation, and a set of them is a mask."""

    def __init__(self, block: Block) -> None:
        self.relations = block.relations
        self._starts = np.cumsum([0, *(relation.count for relation in self.relations)])
        self.nodes = {r: slice(*self._starts[i : i + 2]) for i, r in enumerate(self.relations)}
        self.owner = {name: np.full(prod(shape), -1, np.int32) for name, shape in block.shapes.items()}
        self.stochastic, self.observed = np.zeros((2, self._starts[-1]), bool)
        for relation, nodes in self.nodes.items():
            name, cells = relation.target.name, relation.target.cells
            self.owner[name][cells] = np.arange(nodes.start, nodes.stop)
            self.stochastic[nodes] = relation.stochastic
            self.observed[nodes] = block.given[name][by_pass(cells)[0]]
        self.informed = self.upstream(self.observed)
        self.unknown = self.informed & self.stochastic & ~self.observed

    def passes(self, relation: Relation, nodes: Mask) -> Indices:
        return np.flatnonzero(nodes[self.nodes[relation]])

    def names(self, nodes: Mask) -> tuple[str, ...]:
        return tuple(dict.fromkeys(r.target.name for r, span in self.nodes.items() if nodes[span].any()))

    def upstream(self, nodes: Mask, stop: Mask | None = None) -> Mask:
        """The nodes and their ancestors, not looking past those in `stop`."""
        reached, frontier = nodes.copy(), np.flatnonzero(nodes)
        while len(frontier := frontier if stop is None else frontier[~stop[frontier]]):
            parents = [np.full(1, -1, np.int32)]
            edges = np.searchsorted(frontier, self._starts)
            for i in np.flatnonzero(np.diff(edges)):
                passes = frontier[edges[i] : edges[i + 1]] - self._starts[i]
                parents += [self.owner[r.name][of_passes(r.cells, passes)].ravel() for r in self.relations[i].reads]
            found = np.concatenate(parents)
            frontier = np.unique(found[(found >= 0) & ~reached[found]])
            reached[frontier] = True
        return reached
