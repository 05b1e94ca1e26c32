"""A block of statements with its loops unrolled: the shape of every variable, and what defines each cell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from harness.arrays import Array, Data, Shape
from harness.bugs.graph.distributions import DISTRIBUTIONS
from harness.bugs.graph.expressions import MAX_READS, Passes, call, cell_name, check_size
from harness.bugs.graph.functions import INVERSE_LINKS, squeezed
from harness.bugs.graph.terms import (
    Indices,
    Mask,
    Mismatch,
    Read,
    Term,
    evaluate,
    is_opaque,
    of_passes,
    reads,
    restrict,
)
from harness.bugs.syntax import Deterministic, Located, Loop, Model, Statement, Stochastic, relations
from harness.errors import InputError

type Definition = Deterministic | Stochastic

_LIKE_FIRST_ARGUMENT = {name for name, known in DISTRIBUTIONS.items() if known.shapes[0] != "s"} | {"dsample", "dsum"}


@dataclass(frozen=True, eq=False)
class Relation:
    """A statement in passes of one shape. `arguments` are a distribution's, or else the one value assigned."""

    statement: Definition
    target: Read
    arguments: tuple[Term, ...]
    lower: Term | None = None
    upper: Term | None = None

    @property
    def stochastic(self) -> bool:
        return isinstance(self.statement, Stochastic)

    @property
    def count(self) -> int:
        return self.target.cells.shape[-1]

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for term in (*self.arguments, self.lower, self.upper) if term is not None)

    @cached_property
    def reads(self) -> list[Read]:
        return reads(*self.terms)


def by_pass(values: np.ndarray) -> np.ndarray:
    """One column for each pass."""
    return values.reshape(-1, values.shape[-1])


@contextmanager
def located(source: str, place: Located) -> Iterator[None]:
    try:
        yield
    except Mismatch as error:
        raise InputError(f"{source}:{place.line}: {error}") from None
    except RecursionError:
        raise InputError(f"{source}:{place.line}: this expression is nested too deeply") from None


class Block:
    """Statements come in any order, so shapes and fixed values are worked out when first asked for.

    `drawn` marks cells that count as data but whose values only JAGS knows, such as a data block's random draws.
    """

    def __init__(self, model: Model, block: tuple[Statement, ...], data: Data, drawn: Mapping[str, Mask]) -> None:
        self.source, self.data, self.drawn = model.source, data, drawn
        self._declared = {variable.name: variable for variable in model.declared}
        self._definitions: dict[str, list[tuple[Definition, tuple[Loop, ...]]]] = defaultdict(list)
        for statement, loops in relations(block):
            self._definitions[statement.target.name].append((statement, loops))
        self.defined = tuple(self._definitions)
        self.shapes: dict[str, Shape] = {}
        self._values: Data = {}
        self._relations: dict[str, list[Relation]] = {}
        self._shaping: set[str] = set()
        self._relating: set[str] = set()
        self._settled: set[str] = set()
        self._spent = 0.0
        for name in self.defined:
            self.shape(name)
        self.relations = [relation for name in self.defined for relation in self._relations_of(name)]
        self.is_defined = {name: np.zeros(prod(shape), bool) for name, shape in self.shapes.items()}
        self.given = {name: self._given(name) for name in self.shapes}
        for check in (self._check_target, self._check_reads):
            for relation in self.relations:
                with located(self.source, relation.statement):
                    check(relation)

    def spend(self, cells: float) -> None:
        self._spent += cells
        if self._spent > MAX_READS:
            raise Mismatch(f"the model refers to over {MAX_READS:,} array elements, which is the limit")

    def shape(self, name: str) -> Shape:
        if name in self._shaping:  # as in `for (i in 1:length(y)) { y[i] ~ ... }`
            if name not in self.data:
                raise Mismatch(f"the size of {name} depends on itself; declare it with var")
            return self.data[name].shape
        if name not in self.shapes:
            self._shaping.add(name)
            shape = self._find_shape(name)
            self._shaping.remove(name)
            check_size(prod(shape) + sum(prod(self.shapes.get(other, (0,))) for other in self.defined))
            self.shapes[name] = shape
        return self.shapes[name]

    def values(self, name: str) -> Array:
        if name in self._shaping:
            return self.data[name].ravel()
        if name not in self._settled and name not in self._relating:
            self._settle(name)
        return self._stored(name)

    def _stored(self, name: str) -> Array:
        if name not in self._values:
            self._values[name] = self._padded(name, self.data.get(name), np.nan)
        return self._values[name]

    def _padded(self, name: str, part: np.ndarray | None, fill: float) -> np.ndarray:
        whole = np.full(self.shape(name), fill)
        if part is not None:
            part = part if part.ndim == whole.ndim else part.reshape(whole.shape)
            whole[tuple(map(slice, part.shape))] = part
        return whole.ravel()

    def _given(self, name: str) -> Mask:
        supplied = ~np.isnan(self.data[name]) if name in self.data else None
        return self._padded(name, supplied, False) | self._padded(name, self.drawn.get(name), False)

    def _passes(self, loops: tuple[Loop, ...]) -> list[Passes]:
        groups = [Passes(self, {})]
        for loop in loops:
            with located(self.source, loop):
                groups = [inner for outer in groups for inner in self._enter(outer, loop)]
        return groups

    def _enter(self, outer: Passes, loop: Loop) -> Iterator[Passes]:
        return outer.evenly(lambda passes: passes.enter(loop.counter, loop.over))

    def _find_shape(self, name: str) -> Shape:
        supplied = self.data.get(name)
        if name in self._declared and self._declared[name].indices:
            return self._declared_shape(name)
        if supplied is not None and not (name in self.defined and np.isnan(supplied).any()):
            return supplied.shape  # only an array with gaps may be shorter than the text makes it
        if name not in self.defined:
            raise Mismatch(f"{name} is neither defined in the model nor given as data")
        shape = None if supplied is None or not supplied.shape else supplied.shape
        for statement, loops in self._definitions[name]:
            with located(self.source, statement):
                for extent in self._extents(statement, loops):
                    if shape and extent and len(shape) != len(extent):
                        raise Mismatch(f"{name} has {len(shape)} dimension(s), but {len(extent)} here")
                    shape = tuple(map(max, shape, extent)) if shape and extent else shape or extent
                    check_size(prod(shape))
        if shape and 0 in shape:
            with located(self.source, self._definitions[name][0][0]):
                raise Mismatch(f"an empty index leaves the size of {name} open; write the range, or use var")
        return (0,) if shape is None else shape

    def _declared_shape(self, name: str) -> Shape:
        variable, top = self._declared[name], Passes(self, {})
        with located(self.source, variable):
            sizes = [top.positions(variable, index) for index in top.indices(variable) if index is not None]
            shape = tuple(max(int(size[0, 0]), 0) for size in sizes)
            if name in self.data and squeezed(self.data[name].shape) != squeezed(shape):
                raise Mismatch(f"{name} is declared as {list(shape)}, but its data are {list(self.data[name].shape)}")
        return shape

    def _extents(self, statement: Definition, loops: tuple[Loop, ...]) -> list[Shape]:
        target = statement.target

        def extent(passes: Passes) -> Shape:
            if target.indices:
                indices = passes.indices(target)
                return tuple(0 if i is None else max(int(passes.positions(target, i).max()), 1) for i in indices)
            if target.name in self.data:
                return self.data[target.name].shape
            if isinstance(statement, Deterministic):
                return passes.term(statement.value).shape
            shaped = statement.distribution in _LIKE_FIRST_ARGUMENT and statement.arguments
            return passes.term(statement.arguments[0]).shape if shaped else ()

        return [shape for group in self._passes(loops) for shape in group.evenly(extent)]

    def _relations_of(self, name: str) -> list[Relation]:
        if name not in self._relations:
            self._relating.add(name)
            found = [self._relate(statement, loops) for statement, loops in self._definitions.get(name, [])]
            self._relations[name] = [relation for group in found for relation in group]
            self._relating.remove(name)
        return self._relations[name]

    def _relate(self, statement: Definition, loops: tuple[Loop, ...]) -> list[Relation]:
        def relate(passes: Passes) -> Relation:
            cells = passes.cells(statement.target, passes.indices(statement.target))
            shape = squeezed(cells.shape[:-1])
            check_size(prod(shape) * passes.count)
            cells = np.broadcast_to(cells.reshape(*shape, -1), (*shape, passes.count))
            target = Read(shape, statement.target.name, cells)
            if isinstance(statement, Stochastic):
                lower, upper = (passes.term(bound) if bound else None for bound in (statement.lower, statement.upper))
                return Relation(statement, target, tuple(map(passes.term, statement.arguments)), lower, upper)
            value = passes.term(statement.value)
            if statement.link:
                value = call(INVERSE_LINKS.get(statement.link, statement.link), (value,))
            if value.shape != shape and not is_opaque(value):
                raise Mismatch(f"the left side has shape {list(shape)} and the right side {list(value.shape)}")
            return Relation(statement, target, (value,))

        with located(self.source, statement):
            return [relation for group in self._passes(loops) for relation in group.evenly(relate)]

    def _settle(self, name: str) -> None:
        """Work out every cell of the variable, and of those that it is computed from, that the data fix."""
        names, pending = [name], {}
        for other in names:
            for relation in self._relations_of(other):
                if not relation.stochastic and not is_opaque(*relation.terms):
                    pending[relation] = np.arange(relation.count)
                    more = {read.name for read in relation.reads} - self._settled - self._relating - self._shaping
                    names += sorted(more.difference(names))
        waiting = None
        while waiting != (waiting := sum(map(len, pending.values()))):
            pending = {relation: self._assign_ready(relation, passes) for relation, passes in pending.items()}
        self._settled.update(names)

    def _assign_ready(self, relation: Relation, passes: Indices) -> Indices:
        """Returns the passes that still wait for a value."""
        ready = np.ones(len(passes), bool)
        for read in relation.reads:
            if ready.any():
                ready &= ~np.isnan(by_pass(self._stored(read.name)[of_passes(read.cells, passes)])).any(0)
        if ready.any():
            with located(self.source, relation.statement):
                term = restrict(relation.arguments[0], passes[ready])
                value = evaluate(term, lambda read: self._stored(read.name)[read.cells][..., None])
            self._stored(relation.target.name)[relation.target.cells[..., passes[ready]]] = value[..., 0]
        return passes[~ready]

    def _name(self, read: Read, faulty: Mask) -> str:
        return cell_name(read.name, self.shapes[read.name], read.cells[faulty][0])

    def _check_target(self, relation: Relation) -> None:
        target, defined = relation.target, self.is_defined[relation.target.name]
        ordered = np.sort(target.cells, axis=None)
        defined[ordered[1:][ordered[1:] == ordered[:-1]]] = True
        if (again := defined[target.cells]).any():
            raise Mismatch(f"{self._name(target, again)} is defined more than once")
        defined[target.cells] = True
        given = self.given[target.name][target.cells]
        if given.any() and not relation.stochastic:
            raise Mismatch(f"{self._name(target, given)} is computed by the model, so it cannot be given as data")
        if (gaps := ~given & by_pass(given).any(0)).any():
            raise Mismatch(f"{self._name(target, gaps)} is missing; a multivariate node is all given or all missing")

    def _check_reads(self, relation: Relation) -> None:
        for read in relation.reads:
            absent = ~(self.is_defined[read.name][read.cells] | self.given[read.name][read.cells])
            if absent.any() and not read.optional:
                raise Mismatch(f"{self._name(read, absent)} is used, but neither the model nor the data give it")


def unroll(model: Model, data: Data) -> tuple[Block, Block]:
    """The data block, then the model block, to which all that the data block defines is data."""
    data = {name: np.asarray(values, float) for name, values in data.items()}
    first = Block(model, model.data, data, {})
    made = {name: first.values(name).reshape(first.shapes[name]) for name in first.defined}
    drawn = {name: first.is_defined[name].reshape(values.shape) & np.isnan(values) for name, values in made.items()}
    return first, Block(model, model.body, data | made, drawn)
