"""Syntax trees as text that parses back to the same tree."""

import math

from harness.bugs.parser import TERMS_PER_GROUP
from harness.bugs.syntax import Call, Deterministic, Expression, Loop, Number, Statement, Variable

_LEVELS = (
    ("||",),
    ("&&",),
    ("<", "<=", ">", ">=", "==", "!="),
    ("+", "-"),
    ("*", "/"),
    ("%",),
    (":",),
    ("neg",),
    ("^",),
)
_STRENGTH = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_TIGHTEST = len(_LEVELS)


def show(expression: Expression | None) -> str:
    match expression:
        case Number(value):
            return "1e999" if math.isinf(value) else repr(value).removesuffix(".0")
        case Variable(name, indices):
            return f"{name}[{_listed(indices)}]" if indices else name
        case Call(function, arguments) if _strength(expression) == _TIGHTEST:
            return f"{function.removesuffix('()')}({_listed(arguments)})"
        case Call("neg", (value,)):
            return "-" + _operand(value, _STRENGTH["^"])
        case Call():
            return _binary(expression)
    return ""


def show_statement(statement: Statement) -> str:
    """On one line."""
    if isinstance(statement, Loop):
        body = " ".join(map(show_statement, statement.body))
        return f"for ({statement.counter} in {show(statement.over)}) {{ {body} }}"
    target = show(statement.target)
    if isinstance(statement, Deterministic):
        return f"{f'{statement.link}({target})' if statement.link else target} <- {show(statement.value)}"
    bounds = f" {statement.bounded_by}({_listed((statement.lower, statement.upper))})" if statement.bounded_by else ""
    return f"{target} ~ {statement.distribution}({_listed(statement.arguments)}){bounds}"


def _listed(expressions: tuple[Expression | None, ...]) -> str:
    return ", ".join(map(show, expressions))


def _strength(expression: Expression) -> int:
    if not isinstance(expression, Call):
        return _TIGHTEST
    return _STRENGTH.get("%" if expression.function.startswith("%") else expression.function, _TIGHTEST)


def _operand(expression: Expression, least: int) -> str:
    """A range always gets brackets, because few readers know how tightly `:` binds."""
    strength = _strength(expression)
    return f"({show(expression)})" if strength < least or strength == _STRENGTH[":"] else show(expression)


def _binary(call: Call) -> str:
    (left, right), strength = call.arguments, _strength(call)
    if call.function in (":", "^"):
        return f"{_operand(left, _TIGHTEST)}{call.function}{_operand(right, _STRENGTH['neg'])}"
    # The parser would regroup a longer run of terms.
    ends_group = strength == _STRENGTH["+"] and _additions(left) % (TERMS_PER_GROUP - 1) == 0
    chains = strength != _STRENGTH["=="] and not ends_group
    return f"{_operand(left, strength + (not chains))} {call.function} {_operand(right, strength + 1)}"


def _additions(expression: Expression) -> int:
    if isinstance(expression, Call) and expression.function in ("+", "-"):
        return 1 + _additions(expression.arguments[0])
    return 0
