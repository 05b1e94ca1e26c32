"""The `[recipe]` table of a poll study. Shares, flows and errors are in per cent."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field, InstanceOf, model_validator

from harness.inputs.sheets import DateOrder, DecimalMark, fold
from harness.inputs.sheets.sheet import YEARS
from harness.study import Colour, Many, Settings

MAX_DAYS = 10_000
MAX_POLLS = 10_000
MAX_PARTIES = 20
MAX_POLLSTERS = 200
MIN_SAMPLE, MAX_SAMPLE = 20, 10_000_000


def _in_range(day: date) -> date:
    if day.year not in YEARS:
        raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return day


def _labels(value: Any) -> list[str]:
    """One label or several. Unlike a `Many`, a label may hold commas."""
    return [str(label) for label in (value if isinstance(value, list | tuple) else [value])]


type Day = Annotated[date, AfterValidator(_in_range)]
type OptionalDay = Annotated[Day | None, BeforeValidator(lambda value: None if value == "" else value)]
type Labels = Annotated[tuple[str, ...], BeforeValidator(_labels)]
type Percent = Annotated[float, Field(ge=0, le=100)]
type Size = Annotated[int, Field(ge=MIN_SAMPLE, le=MAX_SAMPLE)]
type Source = Annotated[InstanceOf[pd.DataFrame] | Path, Field(union_mode="left_to_right")]


class Columns(Settings):
    """A column left unset is looked for under its usual names. "" says that the file has none."""

    pollster: str | None = None
    start: str | None = None
    end: str | None = None
    published: str | None = None
    sample_size: str | None = None
    party: str = ""  # with `share`, for a file that has one row for each party in each poll
    share: str = ""


class SampleSize(Settings):
    default: Size | None = None
    cap: Size | None = None
    fixed: dict[str, Size] = Field(default_factory=dict)


class Checks(Settings):
    total: float = Field(default=3, ge=0, le=50)
    jump: float = Field(default=20, gt=0)
    fieldwork_days: int = Field(default=92, ge=1)
    stray_days: int = Field(default=300, ge=1)
    duplicates: bool = True
    zeros: bool = True


class Recipe(Settings):
    polls: Source
    worksheet: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    columns: Columns = Columns()

    parties: dict[str, Labels] = Field(min_length=2, max_length=MAX_PARTIES)
    remainder: str | None = None
    optional: Many[str] = ()
    undecided: Labels = ()
    zero_is_missing: bool = False
    colours: dict[str, Colour] = Field(default_factory=dict)

    where: dict[str, Labels] = Field(default_factory=dict)
    exclude: Many[str] = ()
    rename: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    split: dict[str, Many[Day]] = Field(default_factory=dict)
    sample_size: SampleSize = SampleSize()
    design_effect: float = Field(default=1, ge=0.1, le=10)
    checks: Checks = Checks()
    bad_rows: Literal["stop", "skip"] = "stop"

    start: OptionalDay = None
    end: OptionalDay = None
    as_of: OptionalDay = None
    dated_at: Literal["start", "middle", "end"] = "middle"
    discontinuity: Many[Day] = ()

    elections: Source | None = None
    anchor: Many[Day] = ()
    common_error: float = Field(default=0, ge=0, le=10)
    flows: dict[str, dict[str, Percent]] = Field(default_factory=dict)
    flow_sd: dict[str, Annotated[float, Field(ge=0, le=25)]] = Field(default_factory=dict)

    score: bool = False
    score_days: int = Field(default=28, ge=1, le=MAX_DAYS)

    @property
    def two_party_leader(self) -> str | None:
        """The party whose two-party preferred vote the flows give."""
        main = next(iter(self.flows.values()), {})
        return next((party for party in self.parties if main.get(party) == 100), None)

    @model_validator(mode="after")
    def _parties_are_known(self) -> Self:
        mentions = {
            "remainder": [self.remainder] if self.remainder else [],
            "optional": list(self.optional),
            "colours": list(self.colours),
            "flow_sd": list(self.flow_sd),
        } | {f"flows.{name}": list(flows) for name, flows in self.flows.items()}
        for setting, names in mentions.items():
            if unknown := [name for name in names if name not in self.parties]:
                raise ValueError(f"{setting}: {unknown[0]!r} is not one of the parties ({', '.join(self.parties)})")
        return self

    @model_validator(mode="after")
    def _each_share_is_counted_once(self) -> Self:
        labels = [label for labels in (*self.parties.values(), self.undecided) for label in labels]
        keys = [fold(label) for label in labels]
        if len(set(keys)) < len(keys):
            twice = next(label for label in labels if keys.count(fold(label)) > 1)
            raise ValueError(f"parties: {twice!r} is counted twice")
        if empty := [party for party, labels in self.parties.items() if not labels and party != self.remainder]:
            raise ValueError(f"parties.{empty[0]}: only the `remainder` can do without a column")
        if self.optional and (self.remainder is None or self.remainder in self.optional):
            raise ValueError("optional: needs another party as the `remainder`, to count unreported votes in")
        if bool(self.columns.party) != bool(self.columns.share):
            raise ValueError("columns: `party` and `share` go together")
        return self

    @model_validator(mode="after")
    def _flows_are_complete(self) -> Self:
        for name, flows in self.flows.items():
            if absent := [party for party in self.parties if party not in flows]:
                raise ValueError(f"flows.{name}: give the flow from {', '.join(absent)} too")
            if flows.get(self.two_party_leader or "") != 100:
                raise ValueError(f"flows.{name}: flows are in per cent, and the party that receives them has 100")
        if self.flow_sd and not self.flows:
            raise ValueError("flow_sd: there are no `flows`")
        return self

    @model_validator(mode="after")
    def _dates_agree(self) -> Self:
        if self.start and self.end and self.end <= self.start:
            raise ValueError(f"end ({self.end}) must be after start ({self.start})")
        for day in self.anchor:
            if not (self.start or day) <= day <= (self.end or day):
                raise ValueError(f"anchor: {day} is outside the window that `start` and `end` give")
        if self.anchor and self.elections is None:
            raise ValueError("anchor: set `elections` to a file of results")
        if self.score and self.as_of is None:
            raise ValueError("score: set `as_of`, to hide what is to be scored against")
        return self
