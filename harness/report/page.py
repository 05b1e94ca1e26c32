"""Everything that one command has to show and to save."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from harness.blocks import Block, Table
from harness.fits.fit import Fit

MOST_ROWS = 40


@dataclass(frozen=True)
class Page:
    command: str
    title: str
    answer: list[Block]  # shown in the terminal, and first in the report
    details: Callable[[], list[Block]]  # the rest of the report, made only if one is written
    record: dict[str, Any]  # run.json, and what --json prints
    status: int = 0
    frames: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # CSV files, by stem
    posterior: Fit | None = None
    parts: Mapping[str, "Page"] = field(default_factory=dict)  # saved runs in subfolders, without reports
    key: str | None = None  # a folder that already holds a page with this key is left as it is


def shortened(table: Table, interest: pd.Series, rest: str) -> Table:
    """The rows of most interest, in their own order. `rest` says which were left out, or where to find them."""
    if len(table.frame) <= MOST_ROWS:
        return table
    rows = np.sort(np.argsort(-interest.to_numpy(), kind="stable")[:MOST_ROWS])
    note = f"{table.note} {len(table.frame) - MOST_ROWS:,} rows are not shown; {rest}.".strip()
    return replace(table, frame=table.frame.iloc[rows], note=note)


def rows_of(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """For JSON."""
    return (frame.reset_index() if any(frame.index.names) else frame).to_dict("records")
