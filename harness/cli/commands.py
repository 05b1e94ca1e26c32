"""Each command reads its flags, calls one task and shows one page. Imports wait until then, so `--help` is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harness.cli import options as flag
from harness.cli.options import pairs, settings_of, study_of
from harness.errors import InputError

app = Typer(
    help="Reproduce, regression-test and compare BUGS models, with JAGS as the reference.",
    epilog="Exits 0 on success, 1 on a difference or a lint finding, 2 on bad input, and 3 without a firm answer.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def reproduce(
    studies: Annotated[
        list[str] | None, Argument(metavar="[STUDY...]", help="By default, all that are published.")
    ] = None,
    model: flag.Model = None,
    polls: flag.Polls = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    out: flag.Out = None,
    markdown: flag.Markdown = False,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Fit the published studies, and give a verdict on each of their figures.

    --engine hmc skips JAGS's replays; --engine jags runs JAGS alone.
    """
    from harness.cli.console import session
    from harness.report.reproduce import as_ready, reproduce_page
    from harness.tasks.reproduce import published_studies, reproduce

    with session("reproduce", out, json, markdown) as ui:
        loaded = [
            study_of(name, settings, model=model, polls=polls, seed=seed) for name in studies or published_studies()
        ]
        result = reproduce(*loaded, engine=engine, cache=not no_cache, ready=lambda *done: ui.show(as_ready(*done)))
        ui.finish(reproduce_page(result))


@app.command()
def run(
    study: flag.StudyName,
    model: flag.Model = None,
    polls: flag.Polls = None,
    data: flag.Data = None,
    monitor: flag.Monitor = None,
    inits: Annotated[
        list[Path] | None, Option(metavar="FILE", help="JAGS's starting values; repeat for each chain.")
    ] = None,
    module: Annotated[list[str] | None, Option(metavar="NAME", help="A JAGS module to load: glm, mix or msm.")] = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    replay: Annotated[bool, Option("--replay", help="JAGS from its own starts, for the study's fixed length.")] = False,
    seed: flag.Seed = None,
    out: flag.Out = None,
    coda: Annotated[bool, Option("--coda", help="With --out, also write CODA files.")] = False,
    markdown: flag.Markdown = False,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Fit one study, or any model file with --data."""
    from harness.cli.console import session
    from harness.fits.fit import fit
    from harness.report.run import run_page
    from harness.study import Replay, load

    if coda and (markdown or not out):
        raise InputError("--coda needs --out, without --markdown")
    with session("run", out, json, markdown) as ui:
        files = {"model": model, "polls": polls, "data": data, "inits": inits}
        given = settings_of(settings, **files, monitor=monitor, modules=module, seed=seed)
        if replay:
            given = {f"replay.{key}" if key in Replay.model_fields else key: value for key, value in given.items()}
        loaded = load(study, **given)
        ui.finish(run_page(fit(loaded, engine=engine, replay=replay, cache=not no_cache)), coda=coda)


@app.command()
def compare(
    sources: Annotated[list[str], Argument(metavar="A B [C...]", help="Studies, model files or saved runs.")],
    study: Annotated[str | None, Option(help="Whose data the model files use; by default the first study's.")] = None,
    polls: flag.Polls = None,
    data: flag.Data = None,
    monitor: flag.Monitor = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    out: flag.Out = None,
    markdown: flag.Markdown = False,
    cluster: flag.Cluster = None,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Set two or more fits beside each other."""
    from harness.cli.console import session
    from harness.report.compare import compare_page
    from harness.tasks.compare import compare

    with session("compare", out, json, markdown) as ui:
        changes = settings_of(settings, polls=polls, data=data, monitor=monitor, seed=seed)
        result = compare(*sources, study=study, settings=changes, engine=engine, cache=not no_cache, cluster=cluster)
        ui.finish(compare_page(result))


@app.command()
def check(
    study: flag.StudyName,
    baseline: Annotated[Path | None, Option(metavar="PATH", help="By default, STUDY.baseline.json.")] = None,
    accept: Annotated[bool, Option("--accept", help="Store this fit as the baseline.")] = False,
    tolerance: Annotated[float, Option(help="Ignore smaller changes (in points, for shares).")] = 0,
    resample: Annotated[bool, Option("--resample", help="Sample even if the model is the same.")] = False,
    model: flag.Model = None,
    polls: flag.Polls = None,
    data: flag.Data = None,
    monitor: flag.Monitor = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    out: flag.Out = None,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Say whether an edit changed the answer."""
    from harness.cli.console import session
    from harness.report.check import check_page
    from harness.tasks.check import check

    with session("check", out, json) as ui:
        loaded = study_of(study, settings, model=model, polls=polls, data=data, monitor=monitor, seed=seed)
        result = check(
            loaded, baseline, accept=accept, tolerance=tolerance, resample=resample, engine=engine, cache=not no_cache
        )
        ui.finish(check_page(result))


@app.command()
def lint(
    files: Annotated[list[str], Argument(metavar="FILE.bug...", help="Model files, or studies.")],
    study: Annotated[str | None, Option(help="Check the model files against this study's data.")] = None,
    fit: Annotated[bool, Option("--fit", help="Also fit, to find priors that the posterior piles up against.")] = False,
    model: flag.Model = None,
    data: flag.Data = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Find mistakes in model text."""
    from json import dumps

    from harness.printable import printable
    from harness.tasks.lint import lint

    findings = []
    for file in files:
        loaded = study_of(study or file, settings, model=file if study else model, data=data, seed=seed)
        findings += lint(loaded, fit=fit, engine=engine, cache=not no_cache)
    for line in [dumps(list(map(vars, findings)), indent=1)] if json else findings:
        print(printable(line))
    raise Exit(1 if findings else 0)


@app.command()
def init(
    polls: Annotated[Path, Argument(metavar="POLLS", help="A CSV, TSV or Excel file, wide or long.")],
    out: Annotated[Path, Option(metavar="STUDY.toml", help="The study file to create.")] = Path("study.toml"),
    settings: flag.Set = None,
) -> None:
    """Write a study for your own polls."""
    from harness.inputs.polls.init import draft_study
    from harness.printable import printable

    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a study file's name ends in .toml")
    if out.exists():
        raise InputError(f"{out} exists already; move it, or choose another --out")
    text, choices = draft_study(polls, out, settings_of(settings))
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as file:
        file.write(text)
    print(printable("\n".join([*choices, f"Wrote {out}. Next: harness run {out} --out results"])))


@app.command()
def sweep(
    study: flag.StudyName,
    over: Annotated[
        list[str] | None,
        Option(metavar="KEY=V1,V2", help="A setting or constant, and its values. exclude=each drops each pollster."),
    ] = None,
    model: flag.Model = None,
    polls: flag.Polls = None,
    data: flag.Data = None,
    monitor: flag.Monitor = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    out: flag.Out = None,
    markdown: flag.Markdown = False,
    cluster: flag.Cluster = None,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Fit a grid of settings, and show which ones move the answer."""
    from harness.cli.console import session
    from harness.report.sweep import sweep_page
    from harness.study import parse_values
    from harness.tasks.sweep import sweep

    with session("sweep", out, json, markdown) as ui:
        loaded = study_of(study, settings, model=model, polls=polls, data=data, monitor=monitor, seed=seed)
        axes = {key: parse_values(values) for key, values in pairs("--over", over).items()}
        ui.finish(sweep_page(sweep(loaded, axes, engine=engine, cache=not no_cache, cluster=cluster)))


@app.command()
def calibrate(
    study: flag.StudyName,
    fits: Annotated[int, Option(metavar="N", help="How many data sets to simulate and fit.")] = 100,
    model: flag.Model = None,
    polls: flag.Polls = None,
    data: flag.Data = None,
    monitor: flag.Monitor = None,
    settings: flag.Set = None,
    engine: flag.Engine = "auto",
    seed: flag.Seed = None,
    out: flag.Out = None,
    markdown: flag.Markdown = False,
    cluster: flag.Cluster = None,
    no_cache: flag.NoCache = False,
    json: flag.Json = False,
) -> None:
    """Test model and engine by simulation-based calibration."""
    from harness.cli.console import session
    from harness.report.calibrate import calibrate_page
    from harness.tasks.calibrate import calibrate

    with session("calibrate", out, json, markdown) as ui:
        loaded = study_of(study, settings, model=model, polls=polls, data=data, monitor=monitor, seed=seed)
        ui.finish(calibrate_page(calibrate(loaded, fits, engine=engine, cache=not no_cache, cluster=cluster)))
