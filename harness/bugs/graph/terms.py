"""Expressions over every pass of a loop at once.

A term's value has the axes `(*shape, passes, draws)`, and either of the last two may be 1. With the shape in front,
a scalar broadcasts against a vector as it does in BUGS, and the long axes are the contiguous ones.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.arrays import Shape

type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Operand = Term | float


class Mismatch(Exception):
    """Arguments that do not fit their function. Whoever knows the line reports it."""


def _operator(name: str, reflected: bool = False) -> Callable[["Term", Operand], "Term"]:
    return lambda self, other: each(name, other, self) if reflected else each(name, self, other)


@dataclass(frozen=True, eq=False)
class Term:
    shape: Shape

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __and__, __or__ = _operator("logical_and"), _operator("logical_or")

    def __neg__(self) -> "Term":
        return each("negative", self)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))


@dataclass(frozen=True, eq=False)
class Constant(Term):
    """A `literal` is part of a formula, so no model or data can change it."""

    value: NDArray[Any]
    literal: bool = False


@dataclass(frozen=True, eq=False)
class Read(Term):
    """Cells of a flattened variable, shaped `(*shape, passes)`. If `optional`, a random index picks among them."""

    name: str
    cells: Indices
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Apply(Term):
    """An operation of `STRUCTURAL`, or else an elementwise function that NumPy or SciPy and JAX all know by name."""

    operation: str
    arguments: tuple[Term, ...]
    options: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Opaque(Apply):
    """A function that only JAGS can evaluate."""


class _NumPy:
    """NumPy's functions, then SciPy's special ones, which load only if asked for."""

    def __getattr__(self, name: str) -> Any:
        if hasattr(np, name):
            return getattr(np, name)
        from scipy import special

        return getattr(special, name)


NUMPY = _NumPy()


def _on_matrices(xp: Any, function: Callable[..., Any], *matrices: Any) -> Any:
    result = function(*(xp.moveaxis(matrix, (0, 1), (-2, -1)) for matrix in matrices))
    return xp.moveaxis(result, (-2, -1), (0, 1))


def _concatenate(xp: Any, *vectors: Any) -> Any:
    batch = np.broadcast_shapes(*(vector.shape[1:] for vector in vectors))
    return xp.concatenate([xp.broadcast_to(vector, (len(vector), *batch)) for vector in vectors])


def _join(xp: Any, *arguments: Any) -> Any:
    *parts, counts = arguments
    draws = max(part.shape[-1] for part in parts)
    filled = [xp.broadcast_to(part, (*part.shape[:-2], n, draws)) for part, n in zip(parts, counts, strict=True)]
    return xp.concatenate(filled, axis=-2)


def _pick(xp: Any, array: Any, index: Any) -> Any:
    index = (index.astype(int) - 1).reshape((1,) * (array.ndim - 2) + index.shape)
    chosen = xp.take_along_axis(array, xp.clip(index, 0, len(array) - 1), axis=0)
    return xp.where((index >= 0) & (index < len(array)), chosen, np.nan)[0]


def _matmul(xp: Any, left: Any, right: Any) -> Any:
    if left.shape[2:] == (1, 1):  # one product serves every pass and draw
        return xp.tensordot(left[:, :, 0, 0], right, 1)
    return _on_matrices(xp, xp.matmul, left, right)


STRUCTURAL: dict[str, Any] = {
    "reduce": lambda xp, x, how: getattr(xp, how)(x, axis=tuple(range(x.ndim - 2))),
    "reshape": lambda xp, x, shape: x.reshape(*shape, *x.shape[-2:]),
    "permute": lambda xp, x, axes: xp.transpose(x, (*axes, x.ndim - 2, x.ndim - 1)),
    "select": lambda xp, x, rows: x[np.array(rows, int)],
    "along": lambda xp, x, how: getattr(xp, how)(x, axis=0, stable=True) * 1.0,
    "linalg": lambda xp, x, how: _on_matrices(xp, getattr(xp.linalg, how), x),
    "concatenate": _concatenate,
    "join": _join,
    "pick": _pick,
    "matmul": _matmul,
    "call": lambda xp, *arguments: arguments[-1](*arguments[:-1]),
}


def operate(xp: Any, operation: str, values: list[Any], options: tuple[Any, ...]) -> Any:
    if operation in STRUCTURAL:
        return STRUCTURAL[operation](xp, *values, *options)
    return getattr(xp, operation)(*values)


def constant(value: Any) -> Constant:
    """An array that is the same in every pass."""
    value = np.asarray(value, float)
    return Constant(value.shape, value[..., None, None])


def as_term(value: Operand) -> Term:
    return value if isinstance(value, Term) else Constant((), np.full((1, 1), float(value)), literal=True)


def apply(operation: str, shape: Shape, arguments: tuple[Term, ...], *options: Any) -> Term:
    """The operation, done at once if its arguments are all constants."""
    constants = [argument for argument in arguments if isinstance(argument, Constant)]
    if len(constants) < len(arguments):
        return Apply(shape, operation, arguments, options)
    try:
        with np.errstate(all="ignore"):
            value = operate(NUMPY, operation, [c.value for c in constants], options)
    except np.linalg.LinAlgError:
        raise Mismatch("a matrix is not positive definite") from None
    return Constant(shape, value, all(c.literal for c in constants))


def common_shape(terms: tuple[Term, ...]) -> Shape:
    shapes = {term.shape for term in terms} - {()}
    if len(shapes) > 1:
        raise Mismatch("arrays of different shapes meet: " + " and ".join(str(list(s)) for s in sorted(shapes)))
    return shapes.pop() if shapes else ()


def each(operation: str, *operands: Operand) -> Term:
    arguments = tuple(map(as_term, operands))
    return apply(operation, common_shape(arguments), arguments)


def walk(*roots: Term, stop: Iterable[Term] = ()) -> Iterator[Term]:
    """Every term once, arguments first, short of those in `stop`. A whole model is too deep to recurse into."""
    seen = set(stop)
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        term, expanded = stack.pop()
        if expanded:
            yield term
        elif term not in seen:
            seen.add(term)
            stack.append((term, True))
            if isinstance(term, Apply):
                stack.extend((argument, False) for argument in reversed(term.arguments))


def reads(*roots: Term) -> list[Read]:
    return [term for term in walk(*roots) if isinstance(term, Read)]


def is_opaque(*roots: Term) -> bool:
    return any(isinstance(term, Opaque) for term in walk(*roots))


def rewrite(root: Term, leaf: Callable[[Term], Term]) -> Term:
    """The same expression over other leaves, with whatever became constant worked out."""
    new: dict[Term, Term] = {}
    for term in walk(root):
        if isinstance(term, Apply):
            arguments = tuple(new[argument] for argument in term.arguments)
            if isinstance(term, Opaque):
                new[term] = Opaque(term.shape, term.operation, arguments)
            else:
                new[term] = apply(term.operation, term.shape, arguments, *term.options)
        else:
            new[term] = leaf(term)
    return new[root]


def join(parts: list[Term], counts: list[int]) -> Term:
    """The passes of several terms of one shape, end to end."""
    return apply("join", parts[0].shape, tuple(parts), tuple(counts))


def of_passes(cells: Indices, passes: Indices) -> Indices:
    return cells if cells.shape[-1] == 1 else cells[..., passes]


def restrict(root: Term, passes: Indices) -> Term:
    """The expression in some of its passes."""

    def leaf(term: Term) -> Term:
        if isinstance(term, Read):
            return Read(term.shape, term.name, of_passes(term.cells, passes), term.optional)
        assert isinstance(term, Constant)
        return term if term.value.shape[-2] == 1 else Constant(term.shape, term.value[..., passes, :])

    return rewrite(root, leaf)


def evaluate(root: Term, read: Callable[[Read], NDArray[Any]]) -> NDArray[Any]:
    """The value in NumPy, given the values of what it reads."""
    result = rewrite(root, lambda term: Constant(term.shape, read(term)) if isinstance(term, Read) else term)
    assert isinstance(result, Constant)
    return result.value


def all_of(*conditions: Term) -> Term:
    """True where every element of every condition is."""
    return reduce(Term.__and__, (fold("all", condition) for condition in conditions))


def fold(how: str, term: Term) -> Term:
    """One of NumPy's reductions, over the whole shape."""
    return apply("reduce", (), (term,), how) if term.shape else term
