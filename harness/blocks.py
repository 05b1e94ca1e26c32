"""What a report is made of. Terminal, HTML and Markdown each render the same blocks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    """Plain text, never markup. `verbatim` keeps its lines and spacing."""

    text: str
    verbatim: bool = False


@dataclass(frozen=True)
class Table:
    """The frame's index labels the rows and is named; values are rounded only for display."""

    name: str
    title: str
    frame: "pd.DataFrame"
    note: str = ""
    decimals: int | None = 1  # None gives four significant digits
    headline: bool = False  # part of the answer: also shown in the terminal, comparisons and sweeps
    csv_columns: tuple[str, ...] | None = None  # the columns of `<name>.csv`, if not all
    focus: tuple[str, ...] = ()  # the columns that comparisons and sweeps show, if not just the first


@dataclass(frozen=True)
class Chart:
    """`draw` fills an empty, styled figure, and runs only if the chart is wanted. The title is set for it."""

    name: str
    title: str
    draw: "Callable[[Figure], None]"
    note: str = ""
    inches: tuple[float, float] = (9, 4.5)


type Block = Heading | Text | Table | Chart


def shared_title(tables: Iterable[Table]) -> str:
    """For one table under several settings. A title may hold a date that is true of only one."""
    titles = {table.title: table.name for table in tables}
    return next(iter(titles)) if len(titles) == 1 else next(iter(titles.values())).replace("_", " ").capitalize()
