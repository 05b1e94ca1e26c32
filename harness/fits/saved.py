"""A saved run: posterior.nc and run.json, which open whole even after the study's own files have gone."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from harness import archive
from harness.engines.diagnostics import summarise
from harness.errors import HarnessError, InputError
from harness.files import read_text
from harness.fits.estimates import Estimate
from harness.fits.fit import Fit
from harness.fits.sampling import Run
from harness.inputs import prepare
from harness.inputs.subject import Subject
from harness.study import Study


def record(fit: Fit) -> dict[str, Any]:
    """The content of run.json."""
    recipe = {
        key: value for key, value in fit.study.recipe.items() if key != "data" and not isinstance(value, pd.DataFrame)
    }
    study = fit.study.model_copy(update={"recipe": recipe, "source": fit.study.source.absolute()})
    return fit.run.model_dump() | {
        "study": study.model_dump(mode="json", exclude_defaults=True, fallback=str),
        "model": fit.text,
        "percentages": fit.subject.percentages,
        "tables": {} if fit.run.problem else {name: found.dumped() for name, found in fit.estimates.items()},
    }


def open_run(folder: str | Path) -> Fit:
    """The fit that `harness run --out FOLDER` or `harness.save` wrote."""
    import xarray as xr

    folder = Path(folder)
    try:
        saved = json.loads(read_text(folder / "run.json"))
        if saved["format"] != 1:
            raise InputError(f"{folder}: saved in format {saved['format']}; upgrade jags-harness to open it")
        run, study, text = Run(**saved), Study(**saved["study"]), saved["model"]
        estimates = {name: Estimate.restored(fields) for name, fields in saved["tables"].items()}
        with xr.open_datatree(folder / "posterior.nc", engine="h5netcdf") as tree:
            posterior, constants = tree["posterior"].to_dataset().load(), tree["constant_data"].to_dataset().load()
    except (OSError, ValueError, ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: not a whole saved run ({type(error).__name__}: {error})") from None
    variables = {str(name).removesuffix(":"): values for name, values in posterior.items()}
    draws = {name: values.to_numpy() for name, values in variables.items()}
    data = {str(name): values.to_numpy() for name, values in constants.items()}
    subject = _same_subject(study, data) or Subject(
        data=data,
        dims={name: tuple(map(str, values.dims[2:])) for name, values in variables.items()},
        coords={str(dim): labels for dim, labels in posterior.indexes.items() if dim not in ("chain", "draw")},
        percentages=tuple(saved["percentages"]),
    )
    return Fit(study, subject, text, data, run, draws, summarise(draws), stored_estimates=estimates)


def _same_subject(study: Study, data: archive.Arrays) -> Subject | None:
    """The study's own subject, which can draw charts, if its files still give the saved data."""
    try:
        subject = prepare(study)
    except HarnessError:
        return None
    shared = [(subject.data[name], values) for name, values in data.items() if name in subject.data]
    same = all(np.array_equal(now[~np.isnan(now)], then[~np.isnan(then)]) for now, then in shared)
    return subject if shared and same else None
