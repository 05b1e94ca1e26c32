"""Data and initial values for any model: JSON, NumPy's NPZ, or an R dump."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harness.arrays import Array, Data
from harness.errors import InputError
from harness.files import read_bytes, read_text
from harness.inputs.rdump import MAX_VALUES, Order, parse_dump

MAX_TEXT_BYTES = 64_000_000
MAX_NPZ_BYTES = 8 * MAX_VALUES  # packed or unpacked
MAX_JSON_ARRAYS = 2_000_000


def read_data(path: Path, order: Order | None = None) -> Data:
    """The suffix picks the format. `order` says how the arrays of a WinBUGS list are filled."""
    suffix = path.suffix.lower()
    if suffix in (".rds", ".rda", ".rdata"):
        raise InputError(f'{path}: R\'s binary formats are not read; in R, use dump(c("x", "y"), "data.R")')
    if suffix == ".npz":
        return as_data(_read_npz(path), str(path))
    text = read_text(path, MAX_TEXT_BYTES)
    return as_data(_parse_json(text, path) if suffix == ".json" else parse_dump(text, str(path), order), str(path))


def as_data(values: Mapping[str, Any], source: str) -> Data:
    """Float arrays with NaN for what is missing. `.RNG.` entries are dropped, because the harness seeds its chains."""
    data = {}
    for name, value in values.items():
        if not str(name).startswith(".RNG."):
            try:
                data[str(name)] = _numbers(value)
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                ragged = "with a sequence" in str(error)
                problem = "has rows of unequal length; pad them with missing values" if ragged else "is not all numbers"
                raise InputError(f"{source}: `{name}` {problem}" + ("" if ragged else f" ({error!s:.100})")) from None
    return data


def _numbers(value: Any) -> Array:
    if isinstance(value, list | tuple) and any(issubclass(kind, np.ndarray) for kind in set(map(type, value))):
        value = [_numbers(row) for row in value]  # or the rows would lose their masks
    if getattr(getattr(value, "dtype", None), "kind", "f") not in "biufO":
        raise TypeError(f"its type is {value.dtype}")
    if isinstance(value, np.ma.MaskedArray):
        return value.astype(float).filled(np.nan)
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        cells = np.array(value, dtype=object)
        spelt_missing = np.vectorize(lambda cell: str(cell) in ("NA", "<NA>"), otypes=[bool])  # jsonlite; pandas
        return np.where(spelt_missing(cells), np.nan, cells).astype(float)


def _parse_json(text: str, path: Path) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for name, count in Counter(name for name, _ in pairs).items():
            if count > 1:
                raise InputError(f"{path}: `{name}` is given twice; keep one")
        return dict(pairs)

    if text.count(",") > MAX_VALUES or text.count("[") + text.count("{") > MAX_JSON_ARRAYS:
        raise InputError(f"{path}: more than the limit of {MAX_VALUES:,} values or {MAX_JSON_ARRAYS:,} rows")
    try:
        values = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: nested too deeply, or holds a number with thousands of digits") from None
    if not isinstance(values, dict):
        raise InputError(f'{path}: expected one object of variables, such as {{"N": 2, "y": [1.5, null]}}')
    return values


def _read_npz(path: Path) -> dict[str, Any]:
    content = read_bytes(path, MAX_NPZ_BYTES)
    arrays, count = {}, 0
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_NPZ_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_NPZ_BYTES / 1e6:g} MB")
            for member in archive.infolist():
                with archive.open(member) as file:
                    array = np.lib.format.read_array(file, allow_pickle=False)
                arrays[member.filename.removesuffix(".npy")] = array
                if (count := count + array.size) > MAX_VALUES:
                    raise InputError(f"{path}: more than the limit of {MAX_VALUES:,} values")
    except InputError:
        raise
    except Exception as error:  # a damaged archive raises a dozen kinds, from zipfile, zlib and NumPy's header parser
        raise InputError(f"{path}: not an NPZ file of plain numeric arrays ({error!s:.100})") from None
    return arrays
