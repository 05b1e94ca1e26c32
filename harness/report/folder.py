"""An output folder in which only our own, unedited files are ever replaced."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from harness.errors import InputError
from harness.files import replacing

MANIFEST = ".harness.json"
_USUAL = ("report.html", "run.json", "summary.csv", "posterior.nc", "movement.csv", "seats.csv", "verdicts.csv")


class Manifest(BaseModel):
    command: str
    key: str | None = None
    files: dict[str, list[str]] = {}  # the hashes that we wrote under each name


class Folder:
    """Making one refuses an unfit folder, so make it before sampling."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self.command = path, command
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; --out takes a folder")
        ours = self._manifest()
        if ours.command != command:
            raise InputError(f"{path} holds the output of `harness {ours.command}`; choose another folder")
        intact = self._intact()
        self._refuse([name for name in _USUAL if name not in intact and (path / name).exists()])
        self.key = ours.key if len(intact) == len(ours.files) else None  # of the page that it holds whole, if any

    @contextmanager
    def writing(self, key: str | None) -> Iterator[Path]:
        """A scratch folder whose files replace our earlier ones once all are written."""
        scratch, lock = self.path / ".harness.partial", self.path / ".harness.lock"
        with FileLock(lock):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
                self._commit(scratch, key)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                lock.unlink(missing_ok=True)

    def _commit(self, scratch: Path, key: str | None) -> None:
        new = {str(path.relative_to(scratch)): [_hash(path)] for path in sorted(scratch.rglob("*")) if path.is_file()}
        old = self._intact()
        self._refuse([name for name in new if name not in old and (self.path / name).exists()])
        # Both versions count as ours until the last file has moved, in case we are killed meanwhile.
        self._store(None, {name: old.get(name, []) + new.get(name, []) for name in old | new})
        for name in old.keys() - new.keys():
            (self.path / name).unlink()
        for name in new:
            (self.path / name).parent.mkdir(exist_ok=True)
            (scratch / name).replace(self.path / name)
        self._store(key, new)

    def _intact(self) -> dict[str, list[str]]:
        """Our files that are still as we wrote them."""
        return {
            name: hashes
            for name, hashes in self._manifest().files.items()
            if (file := (self.path / name).resolve()).is_relative_to(self.path.resolve()) and file.is_file()
            if _hash(file) in hashes
        }

    def _refuse(self, names: list[str]) -> None:
        if names:
            raise InputError(
                f"{self.path}: will not overwrite {', '.join(names)}, which harness did not write or you have edited; "
                "move it, or choose another folder"
            )

    def _manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json((self.path / MANIFEST).read_bytes())
        except (FileNotFoundError, ValidationError):
            return Manifest(command=self.command)

    def _store(self, key: str | None, files: dict[str, list[str]]) -> None:
        with replacing(self.path / MANIFEST) as scratch:
            scratch.write_text(json.dumps({"command": self.command, "key": key, "files": files}, indent=1) + "\n")


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
