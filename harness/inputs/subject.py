"""The one interface behind which polls, seats and plain data files live."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from harness.arrays import Data, Pooled, Shape
from harness.blocks import Block, Chart, Table


@dataclass(kw_only=True)
class Subject:
    """A study's data, the names of its dimensions, and what to show of its draws.

    Draws hold only what the model defines, so an edited model may lack a variable: leave out what needs it.
    """

    data: Data  # a model takes the names that it uses
    dims: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by variable
    coords: Mapping[str, pd.Index] = field(default_factory=dict)  # by dimension
    overrun: str | None = None  # the dimension along which a text may run past the data; draws are trimmed to it
    extras: tuple[str, ...] = ()  # variables that tables and charts need, beyond the study's monitors
    percentages: tuple[str, ...] = ()  # variables that hold proportions and are shown in per cent
    projections: Data = field(default_factory=dict)  # by result of `project`: its inputs, which no model sees
    notes: tuple[str, ...] = ()  # what the recipe left out or filled in
    loo_note: str = ""  # what predictive fit cannot show, for comparisons

    def foreign(self, variables: Sequence[str]) -> tuple[str, ...]:
        """Those that it has no names for, and so will not show."""
        return tuple(name for name in variables if name not in self.dims)

    def tables(self, draws: Pooled) -> list[Table]:
        """Numeric estimates. Also called on batches of draws, for Monte Carlo errors, so quick and same-shaped."""
        return []

    def project(self, draws: Pooled) -> Pooled:
        """Draws of the answers that are worked out after the model, for `check` to watch."""
        return {}

    def details(self, draws: Pooled) -> list[Block]:
        """The rest of a report."""
        return []

    def overlays(self, fits: Mapping[str, tuple[Self, Pooled]]) -> list[Chart]:
        """Several named fits on shared axes."""
        return []

    def source_of(self, name: str, index: Shape) -> str | None:
        """The file and row behind a node, given the leading part of its NumPy index."""
        return None

    def each(self, setting: str) -> Sequence[str]:
        """The values that `sweep --over SETTING=each` stands for."""
        return ()
