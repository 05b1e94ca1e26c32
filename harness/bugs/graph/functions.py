"""JAGS's functions and operators, as terms."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from harness.arrays import Shape
from harness.bugs.graph.terms import Constant, Mismatch, Operand, Term, apply, common_shape, constant, each, fold

log, log1p, exp, sqrt = (partial(each, name) for name in ("log", "log1p", "exp", "sqrt"))
lgamma, where, total = partial(each, "gammaln"), partial(each, "where"), partial(fold, "sum")

INVERSE_LINKS = {"log": "exp", "logit": "ilogit", "probit": "phi", "cloglog": "icloglog"}


def reshape(x: Term, shape: Shape) -> Term:
    return x if x.shape == shape else apply("reshape", shape, (x,), shape)


def permute(x: Term, axes: Shape) -> Term:
    return apply("permute", tuple(x.shape[axis] for axis in axes), (x,), axes)


def squeezed(shape: Shape) -> Shape:
    """JAGS drops every dimension of length 1."""
    return tuple(length for length in shape if length != 1)


def transpose(x: Term) -> Term:
    return permute(x, tuple(reversed(range(len(x.shape))))) if len(x.shape) > 1 else x


def flatten(x: Term) -> Term:
    return reshape(transpose(x), (x.size,))


def select(x: Term, rows: np.ndarray) -> Term:
    return apply("select", (len(rows),), (flatten(x),), tuple(rows.tolist()))


def combine(*parts: Term) -> Term:
    size = sum(part.size for part in parts)
    return reshape(apply("concatenate", (size,), tuple(map(flatten, parts))), squeezed((size,)))


def matmul(left: Term, right: Term) -> Term:
    """A vector is a row on the left and a column on the right."""
    rows, inner = left.shape if len(left.shape) == 2 else (1, left.size)
    inner_right, columns = right.shape if len(right.shape) == 2 else (right.size, 1)
    if inner != inner_right or max(len(left.shape), len(right.shape)) > 2:
        raise Mismatch(f"%*% cannot multiply shapes {list(left.shape)} and {list(right.shape)}")
    product = apply("matmul", (rows, columns), (reshape(left, (rows, inner)), reshape(right, (inner, columns))))
    return reshape(product, squeezed(product.shape))


def side(matrix: Term) -> int:
    if matrix.shape and (len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]):
        raise Mismatch(f"a square matrix is needed, not shape {list(matrix.shape)}")
    return matrix.shape[0] if matrix.shape else 1


def _linalg(how: str, matrix: Term) -> Term:
    square = reshape(matrix, (side(matrix),) * 2)
    return reshape(apply("linalg", square.shape, (square,), how), matrix.shape)


inverse, cholesky = partial(_linalg, "inv"), partial(_linalg, "cholesky")


def logdet(matrix: Term) -> Term:
    return 2 * total(log(select(cholesky(matrix), np.arange(side(matrix)) * (side(matrix) + 1))))


def power(x: Term, exponent: Term) -> Term:
    """The usual exponents avoid a general power, which is slow and has no derivative at 0."""
    if isinstance(exponent, Constant) and exponent.value.size == 1:
        match exponent.value.item():
            case 2:
                return x * x
            case -2:
                return 1 / (x * x)
            case -1:
                return 1 / x
    return each("power", x, exponent)


def _truth(operation: str, *operands: Operand) -> Term:
    return where(each(operation, *operands), 1, 0)


def _sorted(how: str, x: Term) -> Term:
    return reshape(apply("along", (x.size,), (flatten(x),), how), x.shape)


def _extreme(how: str, *parts: Term) -> Term:
    return reduce(partial(each, f"{how}imum"), (fold(how, part) for part in parts))


def _sd(x: Term) -> Term:
    deviation = x - total(x) / x.size
    return sqrt(total(deviation * deviation) / (x.size - 1))


def _interpolate(at: Term, xs: Term, ys: Term) -> Term:
    """A sum of clipped ramps, so level beyond both ends."""
    common_shape((xs, ys))
    earlier = np.arange(xs.size - 1)
    x0, x1, y0, y1 = (select(points, earlier + shift) for points in (xs, ys) for shift in (0, 1))
    return total(select(ys, earlier[:1])) + total((y1 - y0) * each("clip", (at - x0) / (x1 - x0), 0, 1))


_SAME_NAME = ("abs", "cos", "cosh", "exp", "log", "sin", "sinh", "sqrt", "tan", "tanh", "trunc")
_ARCS = ("cos", "cosh", "sin", "sinh", "tan", "tanh")
_UNARY = (
    {name: name for name in _SAME_NAME}
    | {prefix + name: f"arc{name}" for name in _ARCS for prefix in ("a", "arc")}
    | {"neg": "negative", "ilogit": "expit", "phi": "ndtr", "probit": "ndtri", "loggam": "gammaln"}
)
_TESTS = {
    **{">": "greater", ">=": "greater_equal", "<": "less", "<=": "less_equal", "==": "equal", "!=": "not_equal"},
    **{"equals": "equal", "&&": "logical_and", "||": "logical_or"},
}


def _unary(operation: str) -> Callable[[Term], Term]:
    return lambda x: each(operation, x)


def _test(operation: str) -> Callable[[Term, Term], Term]:
    return lambda x, y: _truth(operation, x, y)


FUNCTIONS: dict[str, Callable[..., Term]] = {
    **{name: _unary(operation) for name, operation in _UNARY.items()},
    **{name: _test(operation) for name, operation in _TESTS.items()},
    "+": lambda x, y: x + y,
    "-": lambda x, y: x - y,
    "*": lambda x, y: x * y,
    "/": lambda x, y: x / y,
    "^": power,
    "pow": power,
    "%*%": matmul,
    "step": lambda x: _truth("greater_equal", x, 0),
    "ifelse": lambda test, yes, no: where(test, yes, no),
    "round": lambda x: each("floor", x + 0.5),
    "logit": lambda p: log(p) - log1p(-p),
    "cloglog": lambda p: log(-log1p(-p)),
    "icloglog": lambda x: -each("expm1", -exp(x)),
    "logfact": lambda x: lgamma(x + 1),
    "sum": lambda x, *more: reduce(Term.__add__, map(total, (x, *more))),
    "prod": lambda x, *more: reduce(Term.__mul__, (fold("prod", part) for part in (x, *more))),
    "max": lambda x, *more: _extreme("max", x, *more),
    "min": lambda x, *more: _extreme("min", x, *more),
    "mean": lambda x: total(x) / x.size,
    "sd": _sd,
    "inprod": lambda x, y: total(flatten(x) * flatten(y)),
    "interp.lin": _interpolate,
    "dinterval": lambda x, cuts: total(_truth("greater", x, cuts)),
    "c": lambda x, *more: combine(x, *more),
    "t": transpose,
    "inverse": lambda matrix: inverse(matrix),
    "logdet": logdet,
    "sort": lambda x: _sorted("sort", x),
    "order": lambda x: _sorted("argsort", x) + 1,
    "rank": lambda x: _sorted("argsort", _sorted("argsort", x)) + 1,
    "length": lambda x: constant(x.size),
    "dim": lambda x: constant(np.squeeze(x.shape or 1)),
}
