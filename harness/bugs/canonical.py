"""A normal form: two models that share it are the same model, whatever their layout, comments and order."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from harness.bugs.constants import value_of
from harness.bugs.printer import show, show_statement
from harness.bugs.syntax import (
    Call,
    Deterministic,
    Expression,
    Loop,
    Model,
    Node,
    Number,
    Relation,
    Statement,
    Stochastic,
    Variable,
    children,
    relations,
    walk,
)

DIGITS = 12

# Here the last bit of an argument can matter, or JAGS asks for a whole number and counts `10 / 2` as none.
_JUMPY_CALLS = {":", "<", "<=", ">", ">=", "==", "!=", "&&", "||"}
_JUMPY_CALLS |= {"equals", "ifelse", "step", "round", "trunc", "rep", "rank", "order"}
_COUNTING = {"dbin", "dbinom", "dbetabin", "dmulti", "dhyper", "dsample", "dinterval", "dround", "dsum", "sum"}


def canonical(model: Model) -> str:
    """Valid BUGS in the user's own names: one relation a line inside its loops, sorted, with constants folded."""
    return _normal_form(model, lambda statement: statement)


def same_model(first: Model, second: Model) -> bool:
    """Whether the normal forms are equal but for the names of loop counters."""
    return _normal_form(first, _with_numbered_counters) == _normal_form(second, _with_numbered_counters)


def _normal_form(model: Model, rename: Callable[[Statement], Statement]) -> str:
    delicate = _delicate_names(model)
    declared = sorted(show(_folded(variable, exact=True)) for variable in model.declared)
    lines = [f"var {', '.join(declared)};"] if declared else []
    for title, block in (("data", model.data), ("model", model.body)):
        rows = []
        for relation, loops in relations(block):
            statement: Statement = _folded_relation(relation, exact=relation.target.name in delicate)
            for loop in reversed(loops):
                statement = Loop(loop.counter, _folded(loop.over, exact=True), (statement,))
            rows.append((relation.target.name, show_statement(rename(statement))))
        if rows:
            lines += [f"{title} {{", *(f"  {text}" for _, text in sorted(rows)), "}"]
    return "\n".join(lines) + "\n"


def _needs_exact_parts(node: Node) -> bool:
    return (
        isinstance(node, Variable)
        or (isinstance(node, Call) and node.function in _JUMPY_CALLS)
        or (isinstance(node, Stochastic) and node.distribution in _COUNTING)
    )


def _delicate_names(model: Model) -> set[str]:
    """Variables whose values reach an index, a range, or a function that jumps."""
    uses = defaultdict(list)
    pending: list[Node] = []
    for node in walk(*model.declared, *model.data, *model.body):
        if isinstance(node, Deterministic):
            uses[node.target.name].append(node.value)
        elif isinstance(node, Loop):
            pending.append(node.over)
        elif _needs_exact_parts(node):
            pending += children(node)
    names = set()
    while pending:
        node = pending.pop()
        if isinstance(node, Variable):
            names.add(node.name)
            pending += uses.pop(node.name, [])
        elif not _needs_exact_parts(node):
            pending += children(node)
    return names


def _with_parts(relation: Relation, change: Callable[[Expression], Expression]) -> Relation:
    target = replace(relation.target, indices=tuple(index and change(index) for index in relation.target.indices))
    if isinstance(relation, Deterministic):
        return replace(relation, target=target, value=change(relation.value))
    lower, upper = (bound and change(bound) for bound in (relation.lower, relation.upper))
    return replace(relation, target=target, arguments=tuple(map(change, relation.arguments)), lower=lower, upper=upper)


def _folded_relation(relation: Relation, exact: bool) -> Relation:
    exact = (exact and isinstance(relation, Deterministic)) or _needs_exact_parts(relation)
    folded = _with_parts(relation, lambda part: _folded(part, exact))
    indices = tuple(index and _folded(index, exact=True) for index in relation.target.indices)
    return replace(folded, target=replace(relation.target, indices=indices))


def _folded(expression: Expression, exact: bool) -> Expression:
    """Where `exact`, only whole numbers are added, subtracted and multiplied, and nothing is rounded."""
    value = value_of(expression)
    if value is not None and (not exact or all(map(_is_whole_arithmetic, walk(expression)))):
        size = Number(abs(value if exact else _rounded(value)))
        return Call("neg", (size,)) if value < 0 else size
    exact = exact or _needs_exact_parts(expression)
    match expression:
        case Variable(name, indices):
            return Variable(name, tuple(index and _folded(index, exact) for index in indices))
        case Call(function, arguments):
            return Call(function, tuple(_folded(argument, exact) for argument in arguments))
    return expression


def _is_whole_arithmetic(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function in ("+", "-", "*", "neg")
    return isinstance(node, Number) and node.value.is_integer()


def _rounded(value: float) -> float:
    """A number such as `1 - 1e-14` is kept apart from 1 on purpose, so it keeps its digits."""
    rounded = float(f"{value:.{DIGITS}g}")
    return value if rounded.is_integer() and abs(rounded - value) > 8 * math.ulp(value) else rounded


def _with_numbered_counters(statement: Statement) -> Statement:
    return _renamed(statement, {}, set(_entangled_names(statement)))


def _entangled_names(statement: Statement) -> Iterator[str]:
    """JAGS has odd rules for a counter that is also indexed, measured or reused, so such a one keeps its name."""
    counters = set()
    for node in walk(statement):
        match node:
            case Variable(name, (_, *_)) | Call("length" | "dim", (Variable(name),)):
                yield name
            case Loop(name):
                if name in counters:
                    yield name
                counters.add(name)


def _renamed(statement: Statement, names: Mapping[str, str], keep: set[str]) -> Statement:
    def rename(expression: Expression) -> Expression:
        match expression:
            case Variable(name, indices):
                return Variable(names.get(name, name), tuple(index and rename(index) for index in indices))
            case Call(function, arguments):
                return Call(function, tuple(map(rename, arguments)))
        return expression

    if not isinstance(statement, Loop):
        return _with_parts(statement, rename)
    counter = statement.counter if statement.counter in keep else f"_{len(names)}"  # no BUGS name starts with `_`
    inner = _renamed(statement.body[0], {**names, statement.counter: counter}, keep)
    return Loop(counter, rename(statement.over), (inner,))
