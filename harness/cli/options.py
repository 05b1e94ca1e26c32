"""The flags that commands share, and the study that they add up to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from harness.errors import InputError

if TYPE_CHECKING:
    from harness.study import Study

StudyName = Annotated[str, Argument(metavar="STUDY", help="A built-in study, a study file or a model file.")]
Model = Annotated[Path | None, Option(metavar="FILE", help="Use this model file instead of the study's.")]
Polls = Annotated[Path | None, Option(metavar="FILE", help="Use these polls instead of the study's.")]
Data = Annotated[Path | None, Option(metavar="FILE", help="A model file's data: JSON, NPZ or R dump.")]
Monitor = Annotated[list[str] | None, Option(metavar="A,B", help="The variables to report.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting or a model's constant.")]
Engine = Annotated[Literal["auto", "jags", "hmc"], Option(help="auto keeps JAGS if it will converge soon.")]
Seed = Annotated[int | None, Option(metavar="N", help="Instead of the study's seed.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write the report, tables and draws here.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Markdown = Annotated[bool, Option("--markdown", help="With --out, write only a README.md and its charts.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask scheduler.")]


def pairs(flag: str, typed: list[str] | None) -> dict[str, str]:
    parts = [text.partition("=") for text in typed or []]
    for key, equals, _ in parts:
        if not (key.strip() and equals):
            raise InputError(f"{flag} takes KEY=VALUE, not {key + equals!r}")
    if len(found := {key.strip(): value.strip() for key, _, value in parts}) < len(parts):
        raise InputError(f"{flag} names one key twice; give its values once, with commas between them")
    return found


def settings_of(typed: list[str] | None, **flags: Any) -> dict[str, Any]:
    """`--set` and the flags that stand for settings. Paths typed here start in the working folder."""
    from harness.study import parse_value

    flags["monitor"] = ",".join(flags.get("monitor") or []) or None
    given = {key: parse_value(value) for key, value in pairs("--set", typed).items()}
    return given | {key: value for key, value in flags.items() if value not in (None, [])}


def study_of(name: str, typed: list[str] | None, **flags: Any) -> "Study":
    from harness.study import load

    return load(name, **settings_of(typed, **flags))
