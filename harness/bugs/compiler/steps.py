"""Any set of a model's nodes as steps, with whatever the data fix already worked out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.arrays import Data
from harness.bugs.graph.ancestry import Ancestry
from harness.bugs.graph.distributions import DISTRIBUTIONS
from harness.bugs.graph.laws import Law
from harness.bugs.graph.terms import Constant, Mask, Opaque, Read, Term, reads, restrict, rewrite, walk
from harness.bugs.graph.unroll import Relation, located, unroll
from harness.bugs.syntax import Model, Stochastic
from harness.errors import Declined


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


class Graph:
    """The model block, from which steps are cut for any set of nodes."""

    def __init__(self, model: Model, data: Data) -> None:
        self.source = model.source
        data_block, self.block = unroll(model, data)
        self.ancestry = Ancestry(self.block)
        self.shapes = data_block.shapes | self.block.shapes
        self.fixed = {name: block.values(name) for block in (data_block, self.block) for name in block.shapes}
        for relation in data_block.relations:
            name = relation.target.name
            if np.isnan(data_block.values(name)[relation.target.cells]).any():
                raise self.declined(relation.statement.line, f"only JAGS can work out {name} in the data block")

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
                values = self.fixed[relation.target.name][relation.target.cells[..., passes]]
                passes = passes[np.isnan(values).any(tuple(range(values.ndim - 1)))]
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
