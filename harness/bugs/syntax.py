"""The syntax tree. Positions take no part in equality, so trees compare by meaning."""

from collections.abc import Iterator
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
    bracketed: bool = field(default=False, compare=False, repr=False)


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


type Relation = Deterministic | Stochastic
type Statement = Deterministic | Stochastic | Loop


@dataclass(frozen=True)
class Model:
    """`declared` is the `var` list, each variable's indices being its dimensions. `source` names the file."""

    declared: tuple[Variable, ...]
    data: tuple[Statement, ...]
    body: tuple[Statement, ...]
    source: str = field(default="model", compare=False)


type Node = Expression | Statement


def children(node: Node) -> tuple[Node, ...]:
    parts: tuple[Node | None, ...] = ()
    match node:
        case Variable():
            parts = node.indices
        case Call():
            parts = node.arguments
        case Deterministic():
            parts = (node.target, node.value)
        case Stochastic():
            parts = (node.target, *node.arguments, node.lower, node.upper)
        case Loop():
            parts = (node.over, *node.body)
    return tuple(part for part in parts if part is not None)


def walk(*nodes: Node) -> Iterator[Node]:
    """These nodes and all that they hold, in the order of the text."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def statements(
    block: tuple[Statement, ...], loops: tuple[Loop, ...] = ()
) -> Iterator[tuple[Statement, tuple[Loop, ...]]]:
    """Every statement, loops included, with the loops around it, outermost first."""
    for statement in block:
        yield statement, loops
        if isinstance(statement, Loop):
            yield from statements(statement.body, (*loops, statement))


def relations(block: tuple[Statement, ...]) -> Iterator[tuple[Relation, tuple[Loop, ...]]]:
    """Every `<-` and `~`, with the loops around it, outermost first."""
    return ((statement, loops) for statement, loops in statements(block) if not isinstance(statement, Loop))


def reads(statement: Statement) -> Iterator[Variable]:
    """The variables and counters that a relation, or a loop's range, refers to."""
    parts = (statement.over,) if isinstance(statement, Loop) else children(statement.target) + children(statement)[1:]
    return (node for node in walk(*parts) if isinstance(node, Variable))


def used_variables(model: Model) -> Iterator[Variable]:
    """Every reference to a variable's value or size, leaving out loop counters."""
    dimensions = [size for variable in model.declared for size in children(variable)]
    yield from (node for node in walk(*dimensions) if isinstance(node, Variable))
    for statement, loops in statements(model.data + model.body):
        counters = {loop.counter for loop in loops}
        yield from (variable for variable in reads(statement) if variable.name not in counters)


def defined_names(model: Model) -> set[str]:
    return {relation.target.name for relation, _ in relations(model.data + model.body)}


def variable_names(model: Model) -> set[str]:
    return defined_names(model) | {variable.name for variable in (*model.declared, *used_variables(model))}
