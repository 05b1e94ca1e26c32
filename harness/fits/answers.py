"""A fit's tables without its draws: small, and cached under the study's own files, so a repeated grid reads no data."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import PydanticSerializationError

from harness import archive
from harness.files import read_bytes
from harness.fits import cache
from harness.fits.estimates import Estimate
from harness.fits.fit import Fit
from harness.fits.sampling import Run
from harness.study import Study


@dataclass(frozen=True)
class Answer:
    run: Run
    estimates: dict[str, Estimate]  # empty unless it converged


def answer_of(fit: Fit) -> Answer:
    return Answer(fit.run, fit.estimates if fit.converged else {})


def study_key(study: Study, engine: str) -> str | None:
    """A hash of the settings and of every file that they name; None if some input is only in memory."""
    try:
        settings = study.model_dump_json()
    except PydanticSerializationError:
        return None
    named = [value for value in (*study.recipe.values(), *study.sampling.inits) if isinstance(value, str | Path)]
    paths = filter(os.path.isfile, [study.model_file, *map(study.locate, named)])
    files = [hashlib.sha256(read_bytes(path)).hexdigest() for path in paths]
    return archive.digest([settings, files, engine, cache.versions(), cache.code_digest(".")])


def recall(key: str) -> Answer | None:
    if (entry := archive.read(cache.folder_of(key) / "answer.npz")) is None:
        return None
    estimates = {name: Estimate.restored(fields) for name, fields in entry[0]["tables"].items()}
    return Answer(Run.model_validate(entry[0]["run"] | {"cached": True}), estimates)


def remember(key: str, answer: Answer) -> None:
    tables = {name: found.dumped() for name, found in answer.estimates.items()}
    with suppress(OSError):  # the fit's own entry has said so already
        archive.write(cache.folder_of(key) / "answer.npz", {"run": answer.run.model_dump(), "tables": tables}, {})
