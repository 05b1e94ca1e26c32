"""Names for the arrays that pass between layers."""

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.floating]
type Shape = tuple[int, ...]
type Data = dict[str, Array]  # float64; NaN is JAGS's NA; a scalar has shape ()
type Draws = dict[str, Array]  # (chain, draw, *shape); NaN where a node is undefined
type Pooled = dict[str, Array]  # (draw, *shape)


def pool(draws: Draws) -> Pooled:
    return {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}


def node_draws(values: Array, index: Shape) -> Array:
    """One node of a (draw, *shape) array."""
    return np.moveaxis(values, 0, -1)[index]


def node_name(name: str, index: Shape) -> str:
    """BUGS notation, which counts from 1, for a NumPy index."""
    return f"{name}[{','.join(str(i + 1) for i in index)}]" if index else name
