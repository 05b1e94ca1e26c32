"""The arithmetic that needs no data, and the named constants of a model."""

import math
import operator
from collections.abc import Callable, Mapping

from harness.bugs.parser import parse, tokens
from harness.bugs.syntax import Call, Deterministic, Expression, Model, Number, Variable
from harness.errors import InputError

# By name and number of arguments. Only what is smooth and means the same in Python as in JAGS: no `round` or `step`.
_ARITHMETIC: dict[tuple[str, int], Callable[..., float]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): operator.truediv,
    ("^", 2): math.pow,
    ("pow", 2): math.pow,
    ("neg", 1): operator.neg,
    ("abs", 1): abs,
    ("sqrt", 1): math.sqrt,
    ("exp", 1): math.exp,
    ("log", 1): math.log,
    ("logit", 1): lambda p: math.log(p) - math.log(1 - p),
    ("ilogit", 1): lambda x: 1 / (1 + math.exp(-x)),
}


def value_of(expression: Expression | None, known: Mapping[str, float] | None = None) -> float | None:
    """The finite value of an expression in numbers and `known` scalars, or None."""
    value = math.nan
    match expression:
        case Number():
            value = expression.value
        case Variable(name, ()) if known:
            value = known.get(name, math.nan)
        case Call(function, arguments) if (function, len(arguments)) in _ARITHMETIC:
            values = [value_of(argument, known) for argument in arguments]
            try:
                value = math.nan if None in values else _ARITHMETIC[function, len(arguments)](*values)
            except (ArithmeticError, ValueError):
                return None
    return value if math.isfinite(value) else None


def named_constants(model: Model) -> dict[str, float]:
    """Scalars set outside any loop from numbers alone, such as `tightness <- 50000`."""
    return {
        statement.target.name: value
        for statement in model.data + model.body
        if isinstance(statement, Deterministic) and not statement.link and not statement.target.indices
        if (value := value_of(statement.value)) is not None
    }


def with_constants(text: str, values: Mapping[str, float], source: str = "model") -> str:
    """The text with these named constants changed, and every line where it was."""
    if not values:
        return text
    model = parse(text, source)
    known = named_constants(model)
    for name, value in values.items():
        if name not in known:
            raise InputError(f"{source}: has no constant `{name}`; its constants are: {', '.join(known) or 'none'}")
        if not math.isfinite(value):
            raise InputError(f"{source}: the constant `{name}` must be a finite number, not {value}")

    words = tokens(text)
    place = {(word.line, word.column): i for i, word in enumerate(words)}
    block = model.data + model.body
    starts = {place[statement.line, statement.column] for statement in block}
    for statement in reversed(block):
        if isinstance(statement, Deterministic) and not statement.link and statement.target.name in values:
            first = last = place[statement.line, statement.column] + 2  # past the name and the arrow
            while last + 1 not in starts and words[last + 1] not in (";", "}"):
                last += 1
            start, end = words[first].start_pos, words[last].end_pos
            number = repr(float(values[statement.target.name])).removesuffix(".0")
            gap = "\n" * text.count("\n", start, end) or (" " if text[end:][:1].isalpha() else "")
            text = text[:start] + number + gap + text[end:]
    return text
