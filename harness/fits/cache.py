"""Finished fits and the journals of unfinished ones, one locked folder each, bounded in total size."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from harness.progress import show_progress

MAX_BYTES = 4_000_000_000
_ENTRY = "fit-" + "[0-9a-f]" * 64

log = logging.getLogger("harness")


def root() -> Path:
    return Path(os.environ.get("HARNESS_CACHE") or user_cache_path("jags-harness"))


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("jags-harness", "pyjags", "jax", "numpy", "scipy")}


@cache
def code_digest(*folders: str) -> str:
    """A version number misses edits to a checkout; the source does not."""
    sha = hashlib.sha256()
    for folder in folders:
        for path in sorted((Path(__file__).parent.parent / folder).rglob("*.py")):
            sha.update(path.read_bytes())
    return sha.hexdigest()


def folder_of(key: str) -> Path:
    return root() / f"fit-{key}"


@contextmanager
def held(key: str) -> Iterator[Path | None]:
    """The entry's folder, ours alone for now; None if the cache cannot be written."""
    folder = folder_of(key)
    try:
        lock = FileLock(folder.with_suffix(".lock"))
        while not _acquired(lock, 0.5):
            show_progress("waiting for another command that is making the same fit")
        folder.mkdir(exist_ok=True)
        folder.touch()
    except OSError as error:
        log.warning(f"running without the cache: {error}")
        yield None
        return
    try:
        yield folder
    finally:
        lock.release()


def _acquired(lock: FileLock, timeout: float) -> bool:
    try:
        lock.acquire(timeout)
    except Timeout:
        return False
    return True


def trim() -> None:
    """Drop the entries used longest ago until the rest fit. Entries in use stay."""
    entries = []
    for folder in root().glob(_ENTRY):
        with suppress(FileNotFoundError):  # another command is trimming too
            entries.append((folder.stat().st_mtime, sum(path.stat().st_size for path in folder.rglob("*")), folder))
    excess = sum(size for _, size, _ in entries) - MAX_BYTES
    for _, size, folder in sorted(entries):
        if excess > 0 and _acquired(lock := FileLock(folder.with_suffix(".lock")), 0):
            shutil.rmtree(folder, ignore_errors=True)
            folder.with_suffix(".lock").unlink(missing_ok=True)
            lock.release()
            excess -= size
