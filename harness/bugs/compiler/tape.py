"""Terms as a flat list of operations for JAX to trace. Tapes hold no data, so equal tapes share compiled code."""

from dataclasses import dataclass
from functools import partial
from math import pi, prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import special

from harness.bugs.graph.terms import Apply, Constant, Term, operate, walk

type Operation = tuple[str, tuple[int, ...], tuple[Any, ...]]  # a name, the slots of its arguments, and its options

_SHIFT = 10
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360)


@dataclass(frozen=True)
class Tape:
    """The inputs fill the first slots, then the constants, then the result of each operation."""

    operations: tuple[Operation, ...]
    outputs: tuple[int, ...]

    def play(self, *inputs: Any) -> list[Any]:
        slots = list(inputs)
        for name, arguments, options in self.operations:
            values = [slots[argument] for argument in arguments]
            slots.append(_OWN[name](*values, *options) if name in _OWN else operate(_JAX, name, values, options))
        return [slots[output] for output in self.outputs]


def record(outputs: list[Term], inputs: list[Term]) -> tuple[Tape, list[np.ndarray]]:
    """The tape and its constants. Operations that repeat an earlier one are left out."""
    terms = list(walk(*outputs, stop=inputs))
    constants = [t for t in terms if isinstance(t, Constant) and not (t.literal and t.value.shape == (1, 1))]
    slot = {term: number for number, term in enumerate([*inputs, *constants])}
    first = len(slot)
    operations: dict[Operation, int] = {}
    for term in terms:
        operation: Operation
        if isinstance(term, Apply):
            operation = (term.operation, tuple(slot[argument] for argument in term.arguments), term.options)
        elif isinstance(term, Constant) and term not in slot:
            operation = ("literal", (), (float(term.value.item()),))
        else:
            continue
        slot[term] = operations.setdefault(operation, first + len(operations))
    return Tape(tuple(operations), tuple(slot[output] for output in outputs)), [term.value for term in constants]


@dataclass(frozen=True)
class Recursion:
    """For each step of a recursion: its tape, and how many of its inputs are carried reads and outer values."""

    bodies: tuple[tuple[Tape, int, int], ...]

    def run(self, carry: Any, *arguments: Any) -> Any:
        supply, tables = iter(arguments), []
        for _, carried, outer in self.bodies:
            turns = next(supply)  # (wave, place): the pass to run, or -1
            cells = [_by_wave(next(supply)[..., None], turns) for _ in range(1 + carried)]
            tables.append((turns[..., None] >= 0, cells, [_by_wave(next(supply), turns) for _ in range(outer)]))

        def wave(carry: Any, rows: list[Any]) -> tuple[Any, None]:
            for (tape, _, _), (active, (target, *cells), outer) in zip(self.bodies, rows, strict=True):
                # Idle places compute rubbish, and `where` keeps it out of the gradient.
                inputs = [jnp.where(active, value, 1.0) for value in (*(carry[c] for c in cells), *outer)]
                value = jnp.broadcast_to(tape.play(*inputs)[0], target.shape)
                carry = carry.at[jnp.where(active, target, len(carry))].set(value, mode="drop", unique_indices=True)
            return carry, None

        return lax.scan(wave, carry[:, 0], tables)[0][:, None]


def _by_wave(values: Any, turns: Any) -> Any:
    return jnp.moveaxis(values[..., jnp.clip(turns, 0, values.shape[-2] - 1), :], -3, 0)


def _gather(positions: Any, *sources: Any) -> Any:
    flat = jnp.concatenate([source.ravel() for source in sources])
    return flat.at[positions].get(mode="promise_in_bounds", wrap_negative_indices=False)[..., None]


def _shifted(x: Any) -> tuple[Any, Any, Any]:
    """An argument large enough for Stirling's series, the product that undoes the shift, and its derivative."""
    small = x < _SHIFT
    low = jnp.where(small, x, 1.0)
    product = pair = low * (low + _SHIFT - 1)
    slope: Any = 1.0
    for k in range(1, _SHIFT // 2):  # (x + k)(x + 9 - k) = x(x + 9) + k(9 - k)
        factor = pair + k * (_SHIFT - 1 - k)
        product, slope = product * factor, slope * factor + product
    slope = jnp.where(small, slope * (2 * low + _SHIFT - 1), 0.0)
    return jnp.where(small, jnp.where(x > 0, x + _SHIFT, np.nan), x), jnp.where(small, product, 1.0), slope


def _series(coefficients: Any, x: Any) -> Any:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = result * x + coefficient
    return result


@jax.jit
def _log_gamma_and_slope(x: Any) -> tuple[Any, Any]:
    y, product, slope = _shifted(x)
    log_y, r = jnp.log(y), 1 / y
    value = (y - 0.5) * log_y - y + 0.5 * np.log(2 * pi) + r * _series(_STIRLING, r * r) - jnp.log(product)
    tail = _series([c * (2 * k + 1) for k, c in enumerate(_STIRLING)], r * r)
    return value, log_y - r * (0.5 + r * tail) - slope / product


@jax.custom_jvp
def log_gamma(x: Any) -> Any:
    """For positive arguments. XLA's own lgamma and digamma are several times slower, to compile and to run."""
    return _log_gamma_and_slope(x)[0]


@log_gamma.defjvp
def _(primals: tuple[Any], tangents: tuple[Any]) -> tuple[Any, Any]:
    value, slope = _log_gamma_and_slope(*primals)
    return value, slope * tangents[0]


class _Jax:
    gammaln = staticmethod(log_gamma)

    def __getattr__(self, name: str) -> Any:
        return getattr(jnp if hasattr(jnp, name) else special, name)


_JAX = _Jax()
_OWN: dict[str, Any] = {
    "literal": partial(np.full, (1, 1)),
    "block": lambda u, start, shape: u[start : start + prod(shape)].reshape(*shape, 1),
    "passes": lambda x, start, count: x[..., start : start + count, :],
    "sum of passes": lambda x, count: x.sum(keepdims=True) * (count // len(x)),
    "gather": _gather,
    "recur": lambda *arguments: arguments[-1].run(*arguments[:-1]),
}
