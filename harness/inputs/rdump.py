"""Reads the literals that R's `dump()` and `dput()`, JAGS and WinBUGS write. Nothing is evaluated."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.arrays import Array
from harness.errors import InputError

MAX_VALUES = 25_000_000
MAX_TOKENS = 2_000_000  # names, strings and punctuation; a run of plain numbers counts for next to nothing
MAX_DEPTH = 20

type Order = Literal["rows", "columns"]

_WORDS = {"NA_integer_": "nan", "NA_real_": "nan", "NA": "nan", "NaN": "nan", "Inf": "inf"}
_WORDS |= {"TRUE": "1", "FALSE": "0", "T": "1", "F": "0"}
_DECIMAL = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+L?+"
_RUN = re.compile(rf"(?:[ \t\r\n]*+(?:-?{_DECIMAL}|{'|'.join(_WORDS)}|-Inf)[ \t\r\n]*+,){{1,20000}}+")
_TOKEN = re.compile(
    rf"""(?:\s++|\#[^\r\n]*+)*+(?:
      (?P<hex>0[xX][0-9a-fA-F]++(?:\.[0-9a-fA-F]*+)?(?:[pP][+-]?[0-9]{{1,4}})?)
    | (?P<number>{_DECIMAL})(?![\w.])
    | (?P<name>[\w.]++)
    | (?P<quoted>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`[^`]*+`)
    | (?P<symbol><-|.|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_VECTORS = ("integer", "numeric", "double", "logical")
_CALLS = ("c", "list", "structure", "character", "as.integer", "as.numeric", "as.double", *_VECTORS)


@dataclass(frozen=True)
class _List:
    items: "list[tuple[str | None, _Value]]"


type _Value = Array | list[str] | _List | None


def parse_dump(text: str, source: str, order: Order | None = None) -> dict[str, Array]:
    """Variables by name, with NaN for NA. `order` says how the arrays of a WinBUGS list are filled."""
    items = _Reader(text, source, order).file()
    if len(items) == 1 and isinstance(items[0][1], _List):  # dput(data), or dump("data") of a list
        items = items[0][1].items
    data = {}
    for name, value in items:
        if name is None:
            raise InputError(f"{source}: every item of the list needs a name; give each chain's inits their own file")
        if name.startswith(".RNG.") or value is None:
            continue
        if name in data:
            raise InputError(f"{source}: `{name}` is given twice; keep one")
        if isinstance(value, list):
            raise InputError(f"{source}: `{name}` holds text, and JAGS takes only numbers; make it a factor in R")
        if isinstance(value, _List):
            raise InputError(f"{source}: `{name}` is a list or a data frame; dump its parts, or data.matrix() of it")
        data[name] = value
    return data


class _Reader:
    """Recursive descent. `kind` and `token` are the next token, which spans `start` to `end`."""

    def __init__(self, text: str, source: str, order: Order | None) -> None:
        self.text, self.source, self.order = text, source, order
        self.kind = self.token = ""
        self.start = self.end = self.tokens_read = self.values_read = 0
        self.calls: list[str] = []
        self.advance()

    def file(self) -> list[tuple[str | None, _Value]]:
        if self.token in ("list", "structure") and self.peek() == "(":
            value = self.value()
            if self.token or not isinstance(value, _List):
                raise self.error(
                    "expected one `list(name = value, ...)` and nothing after it; give each list its own file"
                )
            return [(None, value)]
        items: list[tuple[str | None, _Value]] = []
        while self.token:
            if self.kind not in ("name", "quoted") or self.peek() not in ("<-", "="):
                raise self.error(
                    f"expected `name <- value` but found {self.found()}; data is an R dump, a .json or a .npz"
                )
            items.append((self.label(), self.value()))
            self.accept(";")
        return items

    def value(self) -> _Value:
        if self.kind == "quoted" and self.token[0] != "`":
            return [self.advance()[1:-1]]
        if self.kind == "name" and self.peek() == "(":
            return self.call()
        if self.accept("NULL"):
            return None
        if self.accept("NA_character_"):
            return ["NA"]
        first = self.number()
        if not self.accept(":"):
            return np.array(first)
        last = self.number()
        if not math.isfinite(last - first):
            raise self.error("the ends of a range must be finite")
        return first + np.arange(self.reserve(int(abs(last - first)) + 1)) * math.copysign(1, last - first)

    def number(self) -> float:
        sign = -1 if self.token in ("-", "+") and self.advance() == "-" else 1
        if self.kind == "hex":
            try:
                return sign * float.fromhex(self.advance())
            except OverflowError:
                return sign * math.inf
        if self.kind != "number" and self.token not in _WORDS:
            raise self.error(f"expected a number but found {self.found()}")
        word = self.advance()
        return sign * float(_WORDS.get(word, word.removesuffix("L")))

    def call(self) -> _Value:
        start, function = self.start, self.token
        if function not in _CALLS:
            raise self.error(
                f"`{function[:40]}(...)` is R code, which is never run; write the value out with R's dump()"
            )
        if len(self.calls) == MAX_DEPTH:
            raise self.error(f"nested more than {MAX_DEPTH} levels deep")
        self.calls.append(function)
        items = self.arguments()
        self.calls.pop()
        values = [value for _, value in items]
        match function, values:
            case "list", _:
                return _List(items)
            case "c", _:
                return self.combined(values, start)
            case "structure", [_, *_]:
                return self.structure(items, start)
            case "character", _:
                return []
            case "as.integer", [np.ndarray() as numbers]:
                return np.trunc(numbers.ravel("F"))
            case "as.numeric" | "as.double", [np.ndarray() as numbers]:
                return numbers.ravel("F")
            case _, [np.ndarray() as length] if function in _VECTORS and length.size == 1:
                return np.zeros(self.reserve(self.sizes(length, start)[0]))
        raise self.error(f"`{function}(...)` has arguments that R's dump() never writes", start)

    def arguments(self) -> list[tuple[str | None, _Value]]:
        self.advance()
        self.advance()
        items: list[tuple[str | None, _Value]] = []
        while not self.accept(")"):
            if self.calls[-1] == "c" and (run := _RUN.match(self.text, self.start)):
                items.append((None, self.numbers(run)))
                continue
            named = self.kind in ("name", "quoted") and self.peek() == "="
            items.append((self.label() if named else None, self.value()))
            if self.token != ")" and not self.accept(","):
                raise self.error(f"expected `,` or `)` but found {self.found()}")
        return items

    def numbers(self, run: re.Match[str]) -> Array:
        """Nearly all of a large file is runs of plain numbers, which are read in bulk."""
        text = run[0]
        for word, number in _WORDS.items():
            text = text.replace(word, number)
        parts = text.replace("L", "").split(",")[:-1]
        self.reserve(len(parts))
        self.end = run.end()
        self.advance()
        return np.array(parts, dtype=float)

    def combined(self, values: list[_Value], start: int) -> _Value:
        if any(isinstance(value, _List) for value in values):
            raise self.error("`c(...)` may hold only numbers or strings", start)
        if any(isinstance(value, list) for value in values):
            return [word for value in values if isinstance(value, list) for word in value]
        parts = [value.ravel("F") for value in values if isinstance(value, np.ndarray)]
        return np.concatenate(parts) if parts else None

    def structure(self, items: list[tuple[str | None, _Value]], start: int) -> _Value:
        """Only dimensions, and a list's names, mean anything to JAGS. A factor is left as its codes."""
        attributes = dict(items[1:] if items[0][0] is None else items)
        value = attributes.get(".Data", items[0][1])
        names, dim = attributes.get(".Names", attributes.get("names")), attributes.get(".Dim", attributes.get("dim"))
        if None in attributes:
            raise self.error("the attributes in `structure(...)` need names, as in `dim = c(2, 3)`", start)
        if isinstance(value, _List) and isinstance(names, list) and len(names) == len(value.items):
            return _List([(name, item) for name, (_, item) in zip(names, value.items, strict=True)])
        if dim is None or not isinstance(value, np.ndarray):
            return value
        shape = self.sizes(dim, start)
        if math.prod(shape) != value.size:
            raise self.error(
                f"dimensions {' x '.join(map(str, shape))} do not fit the {value.size} values given", start
            )
        winbugs = ".Data" in attributes and "list" in self.calls and sum(size > 1 for size in shape) > 1
        if winbugs and self.order is None:
            raise self.error(
                "WinBUGS fills this array row by row, and R column by column; say which it was written for, "
                "with `--set order=rows` (WinBUGS, OpenBUGS) or `--set order=columns` (R, S-Plus)",
                start,
            )
        try:
            return value.ravel("F").reshape(shape, order="C" if winbugs and self.order == "rows" else "F")
        except ValueError:
            raise self.error("too many dimensions", start) from None

    def sizes(self, value: _Value, start: int) -> list[int]:
        sizes = value.ravel().tolist() if isinstance(value, np.ndarray) and value.size <= 32 else []
        if not sizes or not all(0 <= size <= MAX_VALUES and size.is_integer() for size in sizes):
            raise self.error(f"expected up to 32 sizes, each a whole number from 0 to {MAX_VALUES:,}", start)
        return [int(size) for size in sizes]

    def reserve(self, count: int) -> int:
        self.values_read += count
        if self.values_read > MAX_VALUES:
            raise self.error(f"more than the limit of {MAX_VALUES:,} values")
        return count

    def label(self) -> str:
        """A name and the `<-` or `=` after it."""
        name = self.token[1:-1] if self.kind == "quoted" else self.token
        self.advance()
        self.advance()
        return name

    def scan(self) -> tuple[str, re.Match[str]]:
        match = _TOKEN.match(self.text, self.end)
        assert match and match.lastgroup  # the last alternative takes anything
        return match.lastgroup, match

    def peek(self) -> str:
        kind, match = self.scan()
        return match[kind]

    def advance(self) -> str:
        passed = self.token
        self.kind, match = self.scan()
        self.token, (self.start, self.end) = match[self.kind], match.span(self.kind)
        self.tokens_read += 1
        if self.tokens_read > MAX_TOKENS:
            raise self.error(
                f"more than the limit of {MAX_TOKENS:,} names, strings and symbols; drop the arrays' names"
            )
        return passed

    def accept(self, token: str) -> bool:
        if matched := self.token == token:
            self.advance()
        return matched

    def found(self) -> str:
        return repr(self.token[:40]) if self.token else "the end of the file"

    def error(self, message: str, at: int | None = None) -> InputError:
        at = self.start if at is None else at
        line, column = self.text.count("\n", 0, at) + 1, at - self.text.rfind("\n", 0, at)
        return InputError(f"{self.source}:{line}:{column}: {message}")
