"""Reading users' text and writing files whole."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import InputError

MAX_FILE_BYTES = 100_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / 1e6:g} MB")
    return content


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(read_bytes(path, limit), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)  # nearly any bytes pass as that
    if match is None:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` on success, so that nobody ever reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
