"""The settings of a seat forecast. docs/seats.md explains each."""

import datetime
import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, NonNegativeFloat, PositiveFloat, model_validator

from harness.inputs.sheets import DateOrder, DecimalMark
from harness.study import Colour, Many, Settings

type OrNone[T] = Annotated[T | None, BeforeValidator(lambda value: None if value == "none" else value)]  # TOML has none


class Columns(Settings):
    """Headers. Naming an optional column here makes it required."""

    poll: str = "poll"
    pollster: str = "pollster"
    date: str = "date"
    group: str = "group"
    sample_size: str = "sample_size"
    name: str = "name"
    region: str = "region"
    nation: str = "nation"
    holder: str = "holder"
    result: str = "result"
    year: str = "year"


class Recipe(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    polls: Any  # a path or a DataFrame
    seats: Path
    columns: Columns = Columns()
    ignore: Many[str] = ()
    worksheet: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None

    reference: str | None = None
    remainder: OrNone[str] = None
    base_group: str | None = None
    group_weights: dict[str, PositiveFloat] = Field(default_factory=dict)

    use_polls: bool = True
    keep_polls: Many[str] = ()
    exclude: Many[str] = ()
    as_of: OrNone[datetime.date] = None
    discount: NonNegativeFloat = 0

    prior: Literal["vague", "informative"] = "vague"
    prior_sd: float = Field(math.log(1.5), ge=1e-3, le=10)
    prior_variance: float = Field(0.05, ge=1e-6, le=100)
    history: Path | None = None
    history_weights: dict[int, NonNegativeFloat] = Field(default_factory=dict)
    recount: dict[str, tuple[str, str]] = Field(default_factory=dict)
    transfer: float = Field(0, ge=0, lt=1)
    transfer_from: str | None = None
    transfer_to: dict[str, PositiveFloat] = Field(default_factory=dict)

    national_share: Literal["pooled", "seat_mean"] = "pooled"
    concentration: OrNone[Annotated[float, Field(ge=1, le=1e9)]] = None
    speaker_seat: OrNone[str] = None
    speaker: Literal["stays", "contested"] = "stays"
    chamber: int | None = Field(None, ge=1)

    labels: dict[str, str] = Field(default_factory=dict)
    colours: dict[str, Colour] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _informative_prior_has_its_inputs(self) -> Self:
        if self.prior == "informative" and self.history is None:
            raise ValueError("the informative prior needs `history`, a table of votes at past elections")
        if self.transfer and not (self.transfer_from and self.transfer_to):
            raise ValueError("`transfer` needs `transfer_from` and `transfer_to`")
        return self
