"""A program's log density and its gradient, compiled by XLA."""

from dataclasses import dataclass
from functools import lru_cache
from math import inf, isfinite, prod
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from harness.arrays import Array, Shape
from harness.bugs.compiler.lowering import log_density
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.tape import Tape, record
from harness.bugs.graph.terms import Term
from harness.errors import Declined

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # handing a call to another thread costs more than the call

MAX_OPERATIONS = 5000
_OPTIONS: dict[str, Any] = {"xla_cpu_multi_thread_eigen": False}  # sums must not depend on the number of cores


class Point(NamedTuple):
    value: float  # -inf where there is no density or no gradient
    gradient: Array
    log_jacobian: float
    inside: bool  # of every wall


@dataclass(frozen=True)
class Density:
    """With a `barrier`, walls repel from inside. With `stiffness`, they push back what passes them."""

    function: Any
    constants: tuple[Any, ...]
    barrier: float = 0
    stiffness: float = 0

    def __call__(self, coordinates: Array) -> Point:
        result = np.asarray(self.function(np.append(coordinates, (self.barrier, self.stiffness)), *self.constants))
        value, jacobian, excess, steepness = result[-4:].tolist()
        return Point(value if isfinite(value + steepness) else -inf, result[:-4], jacobian, excess == 0)


def compile_density(program: Program) -> Density:
    inputs = [Term(()) for _ in range(3)]
    tape, constants = record(log_density(program, *inputs), inputs)
    if len(tape.operations) > MAX_OPERATIONS:
        raise Declined(f"{program.source}: over {MAX_OPERATIONS:,} array operations, as when slices differ in length")
    layout = tuple((values.dtype.kind == "i", values.shape) for values in constants)
    # Two packed arguments, because each one adds to the cost of a call.
    packed = [
        np.concatenate([np.zeros(1), *(c.ravel() for c in constants if (c.dtype.kind == "i") == whole)]).astype(dtype)
        for whole, dtype in ((False, float), (True, np.int32))
    ]
    function = _compiled(tape, layout, program.size, *map(len, packed))
    return Density(function, tuple(jax.device_put(packed, jax.devices("cpu")[0])))


@lru_cache(maxsize=16)
def _compiled(tape: Tape, layout: tuple[tuple[bool, Shape], ...], size: int, reals: int, wholes: int) -> Any:
    def evaluate(arguments: Any, *packed: Any) -> Any:
        constants, used = [], [1, 1]
        for whole, shape in layout:
            constants.append(packed[whole][used[whole] : used[whole] + prod(shape)].reshape(shape))
            used[whole] += prod(shape)

        def outputs(coordinates: Any) -> tuple[Any, list[Any]]:
            results = [jnp.ravel(x) for x in tape.play(coordinates, *arguments[size:].reshape(2, 1, 1), *constants)]
            return results[0][0], results

        gradient, results = jax.grad(outputs, has_aux=True)(arguments[:size])
        return jnp.concatenate([gradient, *results, gradient.sum(keepdims=True)])

    on_cpu = jax.sharding.SingleDeviceSharding(jax.devices("cpu")[0])
    kinds = ((size + 2, float), (reals, float), (wholes, np.int32))
    shapes = [jax.ShapeDtypeStruct((length,), dtype, sharding=on_cpu) for length, dtype in kinds]
    return jax.jit(evaluate).lower(*shapes).compile(_OPTIONS)
