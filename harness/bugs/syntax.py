"""The syntax tree. Positions take no part in equality, so trees compare by meaning."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Located:
    line: int = field(default=0, compare=False, repr=False)
    column: int = field(default=0, compare=False, repr=False)


@dataclass(frozen=True)
class Number(Located):
    value: float


@dataclass(frozen=True)
class Variable(Located):
    """`x` has no indices; in `x[i, ]` the empty one is None."""

    name: str
    indices: "tuple[Expression | None, ...]" = ()


@dataclass(frozen=True)
class Call(Located):
    """A function or an operator: `+`, `:` and `%*%` go by their symbols, unary minus by `neg`."""

    function: str
    arguments: "tuple[Expression, ...]"


type Expression = Number | Variable | Call


@dataclass(frozen=True)
class Deterministic(Located):
    """`link(target) <- value`."""

    target: Variable
    value: Expression
    link: str | None = None


@dataclass(frozen=True)
class Stochastic(Located):
    """`target ~ distribution(arguments) T(lower, upper)`; `bounded_by` is "T", "I" or None."""

    target: Variable
    distribution: str
    arguments: tuple[Expression, ...]
    lower: Expression | None = None
    upper: Expression | None = None
    bounded_by: str | None = None


@dataclass(frozen=True)
class Loop(Located):
    counter: str
    over: Expression
    body: "tuple[Statement, ...]"


type Statement = Deterministic | Stochastic | Loop


@dataclass(frozen=True)
class Model:
    """`declared` is the `var` list, each variable's indices being its dimensions. `source` names the file."""

    declared: tuple[Variable, ...]
    data: tuple[Statement, ...]
    body: tuple[Statement, ...]
    source: str = field(default="model", compare=False)
