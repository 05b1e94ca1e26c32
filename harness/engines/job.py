"""What an engine is given, and what it gives back."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from harness.arrays import Array, Data, Draws, Shape
from harness.bugs.layout import Layout
from harness.bugs.syntax import Model
from harness.study import Sampling

MAX_DRAW_BYTES = 2_000_000_000


class Progress(Protocol):
    def __call__(self, text: str, done: float | None = None, /) -> None:
        """Show what is happening and, where it is known, what fraction of it is done."""


@dataclass(frozen=True)
class Job:
    text: str
    model: Model
    layout: Layout
    data: Data  # padded to the shapes that the text gives
    keep: dict[str, Shape]  # the variables to return, each trimmed to this leading shape
    reported: tuple[str, ...]  # those of them that must reach the study's ESS
    seed: int
    sampling: Sampling
    inits: tuple[Data, ...] = ()
    run_data_block: bool = True  # False once a random data block's values are among the data

    @property
    def kept_nodes(self) -> int:
        return sum(map(math.prod, self.keep.values()))


class Chains(Protocol):
    """Warmed-up chains that go on from where they stopped."""

    def advance(self, draws: int, thin: int) -> Draws:
        """The next `draws` of each chain, `thin` transitions apart; fewer if the time limit comes first."""

    def problem(self) -> str | None:
        """Why the draws so far cannot be trusted, whatever R-hat and ESS say."""

    def facts(self) -> dict[str, Any]:
        """What the run's record should say of the sampler."""


def padded(values: Array, shape: Shape) -> Array:
    """`values` at the start of an array of `shape`, with the rest missing."""
    values = values.reshape(values.shape + (1,) * (len(shape) - values.ndim))
    whole = np.full(shape, np.nan)
    whole[tuple(map(slice, values.shape))] = values
    return whole
