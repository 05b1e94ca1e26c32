"""Tables as text, the same in every medium."""

import re

import numpy as np
import pandas as pd

from harness.blocks import Table
from harness.printable import printable

_SIGNED = re.compile(r"movement|difference|change| − ")


def cells(table: Table) -> tuple[list[str], list[list[str]], list[bool]]:
    """The headers, the rows, and which columns hold numbers."""
    frame, columns, headers, numeric = table.frame, [], [], []
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level).astype(str)
        repeated = np.r_[False, labels[1:] == labels[:-1]][: len(labels)] & (level < frame.index.nlevels - 1)
        columns.append([printable(label) for label in np.where(repeated, "", labels)])
        headers.append(printable(name or ""))
        numeric.append(False)
    for name, values in frame.items():
        numeric.append(pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values))
        columns.append(_numbers(values, table.decimals) if numeric[-1] else [printable(v) for v in values.fillna("")])
        headers.append("±" if str(name).startswith("± ") else printable(name))
    return headers, [list(row) for row in zip(*columns, strict=True)], numeric


def _numbers(values: pd.Series, decimals: int | None) -> list[str]:
    known = values.dropna()
    sign = "+" if _SIGNED.search(str(values.name)) else ""
    whole = (known == known.round()).all() and (known.abs() < 1e9).all()

    def form(value: float) -> str:
        if whole or (decimals is None and 1e3 <= abs(value) < 1e9):
            return ".0f"
        return ".4g" if decimals is None else f".{decimals}f"

    texts = ["" if pd.isna(value) else format(value, f"{sign}z{form(value)}") for value in values.astype(float)]
    return [text.removeprefix("+") if not text.strip("+0.") else text for text in texts]
