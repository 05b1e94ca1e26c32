"""A JSON header and named arrays in one NPZ file: checksummed, and with nothing to unpickle."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from harness.arrays import Array
from harness.files import replacing

type Header = dict[str, Any]
type Arrays = dict[str, Array]

DAMAGED = (OSError, ValueError, KeyError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile)


def pack(file: IO[bytes] | Path, header: Header, arrays: Mapping[str, Array]) -> None:
    # Arrays go by position: a BUGS variable may be called `file`, as savez's first parameter is.
    np.savez(file, np.frombuffer(json.dumps([header, list(arrays)]).encode(), np.uint8), *arrays.values())


def unpack(file: IO[bytes]) -> tuple[Header, Arrays]:
    with np.lib.npyio.NpzFile(file) as archive:
        header, names = json.loads(archive["arr_0"].tobytes())
        return header, {name: archive[f"arr_{i}"] for i, name in enumerate(names, 1)}


def grouped(**groups: Mapping[str, Array]) -> Arrays:
    return {f"{prefix}:{name}": values for prefix, arrays in groups.items() for name, values in arrays.items()}


def group(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(f"{prefix}:"): values for name, values in arrays.items() if name.startswith(f"{prefix}:")}


def write(path: Path, header: Header, arrays: Mapping[str, Array]) -> None:
    with replacing(path) as scratch:
        pack(scratch, header, arrays)


def read(path: Path) -> tuple[Header, Arrays] | None:
    """None if the file is missing or damaged."""
    try:
        with path.open("rb") as file:
            return unpack(file)
    except DAMAGED:
        return None


def digest(header: Any, arrays: Mapping[str, Array] | None = None) -> str:
    sha = hashlib.sha256(json.dumps(header, sort_keys=True, default=str).encode())
    for name, values in sorted((arrays or {}).items()):
        sha.update(f"{name}{values.shape}".encode())
        sha.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes())  # one NaN, one zero
    return sha.hexdigest()
