"""Labels that differ only in case, spacing or punctuation are one label."""

from collections.abc import Iterable

import pandas as pd

from harness.inputs.sheets.cells import fold


def among(labels: pd.Series, wanted: Iterable[str]) -> pd.Series:
    keys = {fold(name) for name in wanted}
    return labels.isin([label for label in labels.unique() if fold(label) in keys])


def usual_spellings(labels: pd.Series) -> dict[str, str]:
    """Each label's commonest form."""
    usual: dict[str, str] = {}
    by_use = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return {label: usual.setdefault(fold(label), label) for label in by_use}
