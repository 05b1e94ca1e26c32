"""From an expression in a loop to a term, with every index worked out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Protocol

import numpy as np

from harness.arrays import Array, Shape, node_name
from harness.bugs.graph.functions import FUNCTIONS, permute, reshape, select, squeezed
from harness.bugs.graph.laws import distribution_function
from harness.bugs.graph.terms import (
    Constant,
    Indices,
    Mismatch,
    Opaque,
    Read,
    Term,
    apply,
    constant,
    evaluate,
    is_opaque,
    reads,
)
from harness.bugs.syntax import Call, Expression, Number, Variable

MAX_NODES = 20_000_000
MAX_READS = 10 * MAX_NODES


class Scope(Protocol):
    """What expressions need to know of the variables around them."""

    def shape(self, name: str) -> Shape: ...

    def values(self, name: str) -> Array:
        """Flat, and NaN wherever data and constants do not fix the value."""

    def spend(self, cells: float) -> None:
        """Count cells that are about to be indexed against the limit."""


class _Uneven(Exception):
    """The passes differ in shape, so no one array operation serves. Those with equal `keys` do not."""

    def __init__(self, keys: np.ndarray) -> None:
        self.keys = keys


def _even(keys: np.ndarray) -> np.ndarray:
    """What all passes, which lie along the last axis, have in common."""
    if (keys != keys[..., :1]).any():
        raise _Uneven(keys.reshape(-1, keys.shape[-1]))
    return keys[..., 0]


def check_size(nodes: float) -> None:
    if nodes > MAX_NODES:
        raise Mismatch(f"this makes {nodes:,.0f} nodes, and the limit is {MAX_NODES:,}")


@dataclass(frozen=True)
class Passes:
    """Passes through a nest of loops, as the value of each counter in each."""

    scope: Scope
    counters: Mapping[str, Array]
    count: int = 1

    def evenly[T](self, work: Callable[["Passes"], T]) -> Iterator[T]:
        """Do the work on as few groups of passes as their shapes allow."""
        try:
            if self.count:
                yield work(self)
        except _Uneven as uneven:
            group = np.unique(uneven.keys, axis=1, return_inverse=True)[1].ravel()
            for chosen in np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1]):
                counters = {name: values[chosen] for name, values in self.counters.items()}
                yield from Passes(self.scope, counters, len(chosen)).evenly(work)

    def enter(self, counter: str, over: Expression) -> "Passes":
        """The passes of a loop inside these."""
        if isinstance(over, Call) and over.function == ":":
            first, spans = (np.broadcast_to(part, self.count) for part in self._range(over))
            check_size(float(spans.sum()))
            lengths = spans.astype(int)
            values = np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        else:
            term = self.term(over)
            check_size(term.size * self.count)
            lengths = np.full(self.count, term.size)
            values = self.whole(term, "a loop's range").reshape(term.size, -1).T + np.zeros((self.count, 1))
        counters = {name: np.repeat(outer, lengths) for name, outer in self.counters.items()}
        return Passes(self.scope, {counter: values.ravel()} | counters, values.size)  # in JAGS an outer namesake wins

    def term(self, expression: Expression) -> Term:
        match expression:
            case Number(value):
                return constant(value)
            case Variable(name) if name in self.counters:
                return Constant((), self.counters[name][:, None])
            case Variable():
                return self._read(expression)
            case Call(":"):
                first, lengths = self._range(expression)
                length = float(_even(lengths))
                check_size(length)
                self.scope.spend(length * len(first))
                steps = np.arange(length)[:, None] + first
                return reshape(Constant((len(steps),), steps[..., None]), squeezed((len(steps),)))
            case Call("dim", (Variable(name, ()),)) if name not in self.counters:  # keeps dimensions of length 1
                return constant(np.squeeze(self.scope.shape(name) or 1))
            case Call("rep", (values, times)):
                return self._repeat(self.term(values), self.term(times))
        return call(expression.function, tuple(self.term(argument) for argument in expression.arguments))

    def fixed(self, term: Term) -> Array:
        """Shaped `(*shape, passes)`, and NaN in passes where data and constants do not fix the value."""
        if is_opaque(term):
            return np.full((*term.shape, 1), np.nan)
        values = {read: self.scope.values(read.name)[read.cells] for read in reads(term)}
        result = evaluate(term, lambda read: values[read][..., None])[..., 0]
        for value in values.values():
            result = np.where(np.isnan(value).reshape(-1, value.shape[-1]).any(0), np.nan, result)
        return result

    def whole(self, term: Term, what: str) -> Array:
        values = self.fixed(term)
        if np.isnan(values).any():
            names = sorted({read.name for read in reads(term) if np.isnan(self.scope.values(read.name)).any()})
            raise Mismatch(f"{what} must be fixed by the data" + (f", and {', '.join(names)} is not" if names else ""))
        if (broken := ~(np.abs(values - np.round(values)) < 1e-8)).any():
            raise Mismatch(f"{what} must be a whole number, not {values[broken][0]:.12g}")
        return np.round(values)

    def positions(self, variable: Variable, index: Term) -> Array:
        """One fixed index, counted from 1 and shaped `(length, passes)`."""
        if not index.size:
            raise Mismatch(f"a range in the index of {variable.name} is empty")
        return self.whole(index, f"an index of {variable.name}").reshape(index.size, -1)

    def cells(self, variable: Variable, indices: list[Term | None]) -> Indices:
        """The flat cells under fixed or empty indices, with an axis for each index and one for the passes."""
        shape = self.scope.shape(variable.name) or (1,)
        indices = indices or [None] * len(shape)
        if len(indices) != len(shape):
            raise Mismatch(f"{variable.name} has {len(shape)} dimension(s), but {len(indices)} index(es) here")
        axes = [
            np.arange(1.0, length + 1)[:, None] if index is None else self.positions(variable, index)
            for index, length in zip(indices, shape, strict=True)
        ]
        self.scope.spend(np.prod([float(len(axis)) for axis in axes]) * max(axis.shape[1] for axis in axes))
        cells = np.zeros(1, np.intp)
        for number, (axis, length) in enumerate(zip(axes, shape, strict=True), 1):
            if (outside := (axis < 1) | (axis > length)).any():
                which = f"index {number}" if len(shape) > 1 else "the index"
                raise Mismatch(
                    f"{which} of {variable.name} is {axis[outside][0]:.0f}{self._when(outside)}, outside 1 to {length}"
                )
            cells = cells[..., None, :] * length + axis.astype(np.intp) - 1
        return cells

    def indices(self, variable: Variable) -> list[Term | None]:
        return [None if index is None else self.term(index) for index in variable.indices]

    def _when(self, faulty: np.ndarray) -> str:
        if faulty.shape[1] == 1 < self.count or not self.counters:
            return ""
        first = np.nonzero(faulty)[1][0]
        return " when " + " and ".join(f"{name} is {values[first]:.0f}" for name, values in self.counters.items())

    def _range(self, call: Call) -> tuple[Array, Array]:
        ends = [self.term(argument) for argument in call.arguments]
        if any(end.shape for end in ends):
            raise Mismatch("each end of a range must be a single number")
        first, last = (self.whole(end, "the end of a range") for end in ends)
        return first, np.maximum(last - first + 1, 0)

    def _read(self, variable: Variable) -> Term:
        indices = self.indices(variable)
        random = {
            axis: index
            for axis, index in enumerate(indices)
            if index is not None and not index.shape and _even(np.isnan(self.fixed(index)))
        }
        cells = self.cells(variable, [None if axis in random else index for axis, index in enumerate(indices)])
        if not random:
            shape = squeezed(cells.shape[:-1])
            return Read(shape, variable.name, cells.reshape(*shape, -1))
        term: Term = Read(cells.shape[:-1], variable.name, cells, optional=True)
        term = permute(term, (*random, *(axis for axis in range(len(indices)) if axis not in random)))
        for index in random.values():
            term = apply("pick", term.shape[1:], (term, index))
        return reshape(term, squeezed(term.shape))

    def _repeat(self, values: Term, times: Term) -> Term:
        counts = _even(self.whole(times, "the count in rep")).ravel()
        if len(counts) not in (1, values.size) or (counts < 0).any():
            raise Mismatch("rep needs one count, or one for each element, and none below 0")
        check_size(counts.sum() * values.size / len(counts))
        rows = np.arange(values.size)
        rows = np.tile(rows, int(counts[0])) if len(counts) == 1 else np.repeat(rows, counts.astype(int))
        self.scope.spend(len(rows) * self.count)
        return reshape(select(values, rows), squeezed(rows.shape))


def call(name: str, arguments: tuple[Term, ...]) -> Term:
    function = FUNCTIONS.get(name)
    if function is None:
        shape = arguments[0].shape if name in ("mexp", "dround", "dsum") else ()
        return distribution_function(name, arguments) or Opaque(shape, name, arguments)
    try:
        signature(function).bind(*arguments)
    except TypeError:
        raise Mismatch(f"{name} cannot take {len(arguments)} argument(s)") from None
    return function(*arguments)


def cell_name(name: str, shape: Shape, cell: int) -> str:
    return node_name(name, tuple(map(int, np.unravel_index(cell, shape))))
