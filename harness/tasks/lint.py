"""Mistakes in a model's text, given as much as is known: the text, its data, or a fit."""

from pathlib import Path
from typing import TYPE_CHECKING

from harness.bugs import lint as rules
from harness.bugs.parser import parse, parse_file
from harness.study import Study, load

if TYPE_CHECKING:
    from harness.engines.run import Engine


def lint(
    study: Study | str | Path, *, fit: bool = False, engine: "Engine" = "auto", cache: bool = True
) -> list[rules.Finding]:
    """Lint a model file, or a study's model against its data. With `fit`, also its priors against the posterior."""
    study = load(study)
    model = parse_file(study.model_file)
    names = None
    if study.recipe:  # these imports would triple the time that a bare model file takes
        from harness.inputs import prepare

        names = prepare(study).data
    findings = rules.lint(model, names)
    if fit:
        from harness.checks.pile_up import piled_up
        from harness.fits.fit import fit as fitted

        result = fitted(study, engine=engine, cache=cache).trusted()
        findings += piled_up(parse(result.text, model.source), result)  # with the study's constants
    return sorted(findings)
