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
from harness.bugs.graph.distributions import FAR
from harness.bugs.graph.terms import Indices, Term
from harness.errors import Declined

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # handing a call to another thread costs more than the call

MAX_OPERATIONS = 5000
_OPTIONS: dict[str, Any] = {
    "xla_cpu_multi_thread_eigen": False,  # sums must not depend on the number of cores
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",  # hands fewer small kernels to other threads
}


class Point(NamedTuple):
    value: float  # continued past any walls; -inf where there is no density or no gradient
    gradient: Array
    log_jacobian: float
    passed: Indices  # the walls that it lies beyond

    @property
    def height(self) -> float:
        """The true log density."""
        return -inf if len(self.passed) else self.value


@dataclass(frozen=True)
class Density:
    """A `barrier` adds a term that falls to -inf at each wall, which keeps a mode off them."""

    function: Any
    constants: tuple[Any, ...]
    barrier: bool = False

    def __call__(self, coordinates: Array, wall: int = -1) -> Point:
        """Given the number of a wall, the gradient is that of the distance to it."""
        size = len(coordinates)
        result = np.asarray(self.function(np.concatenate([coordinates, (self.barrier, wall)]), *self.constants))
        value, jacobian, steepness = result[size : size + 3].tolist()
        passed = (result[size + 3 :] < 0).nonzero()[0]
        return Point(value if isfinite(value + steepness) else -inf, result[:size], jacobian, passed)


def compile_density(program: Program) -> Density:
    coordinates = Term(())
    tape, constants = record(log_density(program, coordinates), [coordinates])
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

        def objective(coordinates: Any) -> tuple[Any, tuple[Any, ...]]:
            value, jacobian, *walls = (jnp.ravel(output) for output in tape.play(coordinates, *constants))
            if not walls:
                return value[0], (value, jacobian)
            (barrier, wall), distances = arguments[size:], jnp.minimum(jnp.concatenate(walls), FAR)
            value += jnp.log(jnp.where(barrier, distances / (1 + jnp.abs(distances)), 1)).sum()
            distance = jnp.where(jnp.arange(len(distances)) == wall, distances, 0).sum()
            return jnp.where(wall < 0, value[0], distance), (value, jacobian, distances)

        gradient, (value, jacobian, *distances) = jax.grad(objective, has_aux=True)(arguments[:size])
        return jnp.concatenate([gradient, value, jacobian, gradient.sum(keepdims=True), *distances])

    with jax.default_device("cpu"):
        return (
            jax.jit(evaluate).lower(np.zeros(size + 2), np.zeros(reals), np.zeros(wholes, np.int32)).compile(_OPTIONS)
        )
