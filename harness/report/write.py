"""A page as files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from harness.blocks import Table
from harness.engines.diagnostics import defined
from harness.fits.fit import Fit
from harness.progress import show_progress
from harness.report import documents
from harness.report.folder import Folder
from harness.report.page import Page


def write(page: Page, folder: Folder, *, markdown: bool = False, coda: bool = False) -> None:
    """With `markdown`, only a README.md and its images."""
    key = None if markdown or coda else page.key
    if key and key == folder.key:
        return
    show_progress(f"writing {folder.path}")
    with folder.writing(key) as scratch:
        blocks = page.answer + (details := page.details())
        if markdown:
            text, images = documents.markdown(page.title, blocks)
            (scratch / "README.md").write_text(text, encoding="utf-8")
            for name, image in images.items():
                (scratch / name).write_bytes(image)
            return
        (scratch / "report.html").write_text(documents.html(page.title, blocks), encoding="utf-8")
        tables = {block.name: block.frame for block in details if isinstance(block, Table) and page.command == "run"}
        _write_data(replace(page, frames=tables | dict(page.frames)), scratch)
        if coda and page.posterior:
            _write_coda(page.posterior, scratch)


def as_json(record: Any) -> str:
    return to_json(record, indent=1, inf_nan_mode="null", fallback=lambda value: np.asarray(value).tolist()).decode()


def _write_data(page: Page, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "run.json").write_text(as_json(page.record) + "\n", encoding="utf-8")
    for stem, frame in page.frames.items():
        flat = frame.reset_index() if any(frame.index.names) else frame
        inert = flat.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_inert))
        inert.rename(columns=_inert).to_csv(folder / f"{stem}.csv", index=False)
    if page.posterior:
        page.posterior.posterior.to_netcdf(folder / "posterior.nc", engine="h5netcdf")
    for name, part in page.parts.items():
        _write_data(part, folder / name)


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _write_coda(fit: Fit, folder: Path) -> None:
    """The files that JAGS's own `coda` command writes, and R's read.coda reads."""
    count = fit.run.draws
    index = (f"{node} {n * count + 1} {(n + 1) * count}\n" for n, node in enumerate(fit.summary.index))
    (folder / "CODAindex.txt").write_text("".join(index), encoding="utf-8")
    template = "".join(f"{1 + draw * fit.run.thin} %.10g\n" for draw in range(count))
    for chain in range(fit.run.chains):
        with (folder / f"CODAchain{chain + 1}.txt").open("w") as file:
            for name in fit.run.monitors:
                for series in fit.draws[name][chain].reshape(count, -1).T[defined(fit.draws[name])]:
                    file.write(template % tuple(series.tolist()))
