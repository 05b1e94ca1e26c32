"""What one cell can mean. Where it can mean two things, both are given and its column decides."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal

type Cell = str | float | date  # an empty cell is ""
type DecimalMark = Literal[".", ","]
type DateOrder = Literal["dmy", "mdy", "ymd"]

_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "--", "–", "—", "."}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_FOOTNOTES = re.compile(r"(?<=[^\s\]]) ?(?:\[(?:\d{1,3}|[a-z]{1,2})\]){1,5}$")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TIME = re.compile(r"(?:T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)?$", re.I)
_DATE_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b")
_SERIAL_EPOCH = date(1899, 12, 30)
_SERIAL_DAYS = (10_000, 73_000)  # 1927 to 2099, so that a bare year is no date
_LONGEST_VALUE = 60


def tidy(text: str) -> str:
    """Text as it looks, without the differences that cannot be seen, or a footnote mark as in `YouGov[3]`."""
    return _FOOTNOTES.sub("", " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).split()))


def fold(name: str) -> str:
    """A key under which `Start Date`, `start_date` and `startDate` are one name."""
    plain = tidy(name).casefold()
    return "".join(letter for letter in plain if unicodedata.category(letter)[0] in "LMN" or letter == "+") or plain


def as_text(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.casefold() in _MISSING


def is_value(cell: Cell) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


@lru_cache(maxsize=4096)
def number_readings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark that it allows: `1,200` is 1200 or 1.2. `900 LV` is 900."""
    if isinstance(cell, float):
        return dict.fromkeys(_NUMBER, cell) if math.isfinite(cell) else {}
    if isinstance(cell, date) or len(cell) > _LONGEST_VALUE:
        return {}
    text = re.sub(r" ?%$| (?:LV|RV|A)$", "", cell).replace("−", "-")
    readings = {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}


@lru_cache(maxsize=4096)
def date_readings(cell: Cell) -> dict[str, date]:
    """The cell's date under each order that it allows: `01/02/2024` is in February or January."""
    orders = ("dmy", "mdy", "ymd")
    if isinstance(cell, date):
        return dict.fromkeys(orders, cell)
    text = as_text(cell)
    if len(text) > _LONGEST_VALUE:
        return {}
    if re.fullmatch(r"\d{5}(?:\.\d+)?", text) and _SERIAL_DAYS[0] < float(text) < _SERIAL_DAYS[1]:
        return dict.fromkeys(orders, _SERIAL_EPOCH + timedelta(days=int(float(text))))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _TIME.sub("", text).casefold())
    parts = re.findall(r"\d+|[a-z]+|[^\s,./-]", _DATE_FILLER.sub("", text))
    if len(parts) != 3:
        return {}
    readings = {order: day for order in orders if (day := _date(dict(zip(order, parts, strict=True))))}
    if readings and (len(parts[0]) == 4 or not "".join(parts).isdigit()):
        return dict.fromkeys(orders, next(iter(readings.values())))
    return readings


def range_ends(cell: Cell) -> tuple[Cell, Cell]:
    """`28 Jul - 4 Aug 2013` as two whole dates. Anything else is its own first and last."""
    if not isinstance(cell, str) or len(cell) > _LONGEST_VALUE or date_readings(cell):
        return cell, cell
    ends = re.split(r" ?[–—] ?| - | to ", cell)
    ends = ends if len(ends) == 2 else cell.split("-")
    if len(ends) != 2:
        return cell, cell
    if date_readings(ends[0]) and date_readings(ends[1]):
        return ends[0], ends[1]
    if short := re.fullmatch(r"(\d\d?)([/.])(\d\d?)\.?", ends[0].strip()):
        return _with_year(f"{short[1]}{short[2]}{short[3]}{short[2]}", ends[1].strip()) or (cell, cell)
    first, last = map(_named_parts, ends)
    if "y" not in last or "d" not in first or "d" not in last:
        return cell, cell
    start, end = _date(last | first), _date(first | last)
    if start and end and start > end and "y" not in first and start.month > end.month:
        start = _date(last | first | {"y": str(end.year - 1)})
    return (start, end) if start and end else (cell, cell)


def _with_year(first: str, last: str) -> tuple[str, str] | None:
    """The ends of `12/30 - 1/2/2024`. The first gets the year that makes the range short, in either order."""
    if not (year := re.search(r"\d{4}$", last)):
        return None
    ends = date_readings(last)
    for start in (f"{first}{int(year[0]) - back}" for back in (0, 1)):
        if any(0 <= (ends[order] - day).days < 60 for order, day in date_readings(start).items() if order in ends):
            return start, last
    return None


def _named_parts(text: str) -> dict[str, str]:
    parts = re.findall(r"\d+|[a-z]+", _DATE_FILLER.sub("", text.casefold()))
    named = {"m" if part.isalpha() else "y" if len(part) == 4 else "d": part for part in parts}
    return named if len(named) == len(parts) else {}


def _date(parts: dict[str, str]) -> date | None:
    if len(parts) < 3:
        return None
    year = "%y" if len(parts["y"]) == 2 else "%Y"
    month = "%m" if parts["m"].isdigit() else "%b" if len(parts["m"]) == 3 else "%B"
    with suppress(ValueError):
        return datetime.strptime("{y} {m} {d}".format(**parts), f"{year} {month} %d").date()
    return None
