"""A chain's draws and latest state on disk, so that a stopped run can go on."""

from dataclasses import dataclass, field
from pathlib import Path

from harness import archive
from harness.arrays import Data, Pooled
from harness.errors import InputError


@dataclass
class Journal:
    """With no folder, nothing is kept."""

    folder: Path | None
    entries: int = 0
    burnt: int = 0  # sweeps of burn-in done
    state: Data = field(default_factory=dict)

    def recover(self) -> list[Pooled]:
        """Read entries up to the first that is missing or damaged, and drop those after it."""
        pieces = []
        while self.folder and (entry := archive.read(self.folder / f"{self.entries}.npz")):
            header, arrays = entry
            self.entries, self.burnt = self.entries + 1, header["burnt"]
            self.state = archive.group(arrays, "state")
            pieces.append(archive.group(arrays, "draws"))
        for path in self.folder.glob("*.npz") if self.folder else ():
            if not path.stem.isdigit() or int(path.stem) >= self.entries:
                path.unlink()
        return [piece for piece in pieces if piece]

    def append(self, burnt: int, state: Data, draws: Pooled) -> None:
        if self.folder:
            arrays = archive.grouped(state=state, draws=draws)
            try:
                archive.write(self.folder / f"{self.entries}.npz", {"burnt": burnt}, arrays)
            except OSError as error:
                raise InputError(
                    f"cannot save draws under {self.folder}: {error.strerror}. "
                    "Make room, and the same command goes on from what was saved."
                ) from None
            self.entries += 1
