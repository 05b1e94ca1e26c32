"""Did my edit change the answer?"""

from dataclasses import dataclass
from pathlib import Path

from harness.bugs.canonical import canonical, same_model
from harness.bugs.parser import parse
from harness.checks.baseline import baseline_of, data_hashes, differing, read_baseline, with_projections, write_baseline
from harness.checks.changes import Changes, find_changes
from harness.engines.run import Engine
from harness.errors import InputError
from harness.fits.fit import Fit, assemble, sample
from harness.fits.plan import plan
from harness.study import Study, built_in, load
from harness.tasks.compare import model_diff

_STATUS = {"same model": 0, "accepted": 0, "unchanged": 0, "changed": 1, "inconclusive": 3}


@dataclass(frozen=True)
class Check:
    study: Study
    baseline: Path
    verdict: str  # same model, unchanged, changed, inconclusive or accepted
    diff: tuple[str, ...] = ()
    changed_data: tuple[str, ...] = ()
    tolerance: float = 0
    fit: Fit | None = None
    changes: Changes | None = None

    @property
    def status(self) -> int:
        return _STATUS[self.verdict]

    def __bool__(self) -> bool:
        """So that `assert harness.check(...)` can fail."""
        return self.status == 0


def baseline_path(study: Study, *, accept: bool) -> Path:
    """Beside the study. A built-in study's own baseline is left alone: yours goes in the working folder, and wins."""
    beside = study.source.with_suffix(".baseline.json")
    mine = Path(beside.name)
    return mine if study.source in built_in().values() and (accept or mine.exists()) else beside


def check(
    study: Study | str,
    baseline: str | Path | None = None,
    *,
    accept: bool = False,
    tolerance: float = 0,
    resample: bool = False,
    engine: Engine = "auto",
    cache: bool = True,
) -> Check:
    """Compare a study with its baseline or, with `accept`, store one. `resample` samples even the same model."""
    study = load(study)
    path = Path(baseline) if baseline else baseline_path(study, accept=accept)
    if not tolerance >= 0:
        raise InputError(f"the tolerance must be 0 or more, not {tolerance}")
    if not (accept or path.exists()):
        edit = f", or check an edit with `STUDY --model {study.source}`" if study.is_bare_model else ""
        raise InputError(f"{path}: no baseline yet; store one with --accept (in pytest, --harness-accept){edit}")
    old = read_baseline(path) if path.exists() else None  # read before accepting too: only a baseline is overwritten
    planned = plan(study)
    if accept or old is None:
        fit = assemble(planned, sample(planned, engine, cache=cache))
        if fit.converged:
            write_baseline(baseline_of(with_projections(fit)), path)
        return Check(study, path, "accepted" if fit.converged else "inconclusive", fit=fit)
    lines, hashes = canonical(planned.job.model).splitlines(), data_hashes(planned.job.data, planned.subject)
    diff = tuple(model_diff(old.model, lines))
    changed_data = differing(old.data, hashes)
    same_text = same_model(parse("\n".join(old.model), str(path)), planned.job.model)
    same_monitors = set(planned.job.reported) == old.variables.keys() - planned.subject.projections.keys()
    if same_text and same_monitors and not changed_data and not resample:
        return Check(study, path, "same model")
    fit = assemble(planned, sample(planned, engine, cache=cache))
    changes = find_changes(old, with_projections(fit), tolerance) if fit.converged else None
    return Check(
        study, path, changes.verdict if changes else "inconclusive", diff, changed_data, tolerance, fit, changes
    )
