"""The recipe for any model: its data, given as it is."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import field_validator

from harness.bugs.parser import parse_file
from harness.bugs.syntax import variable_names
from harness.inputs.datafile import as_data, read_data
from harness.inputs.rdump import Order
from harness.inputs.subject import Subject
from harness.study import Settings, Study


class Recipe(Settings):
    data: Any = None  # a file, or values by name
    order: Order | None = None  # how the arrays of a WinBUGS list are filled

    @field_validator("data")
    @classmethod
    def _is_a_file_or_values(cls, data: Any) -> Any:
        if not isinstance(data, str | Path | Mapping | pd.DataFrame | None):
            raise ValueError("should be a file, or a table of values by name")
        return data


def build(recipe: Recipe, study: Study) -> Subject:
    used = variable_names(parse_file(study.model_file))
    if isinstance(recipe.data, str | Path):
        data = read_data(study.locate(recipe.data), recipe.order)
    elif isinstance(frame := recipe.data, pd.DataFrame):  # often has columns of labels too
        wanted = [name for name in frame if name in used or pd.api.types.is_numeric_dtype(frame[name])]
        data = as_data(dict(frame[wanted]), f"{study.source}: data")
    else:
        data = as_data({} if recipe.data is None else dict(recipe.data), f"{study.source}: data")
    if unused := [name for name in data if name not in used]:
        logging.getLogger("harness").warning(f"The model does not use this data: {', '.join(unused)}.")
    return Subject(data=data)
