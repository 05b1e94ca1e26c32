"""Model text to a syntax tree, accepting what JAGS 4.3.2 accepts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from harness.bugs.syntax import (
    Call,
    Deterministic,
    Expression,
    Loop,
    Model,
    Node,
    Number,
    Stochastic,
    Variable,
    children,
)
from harness.bugs.syntax_errors import explain
from harness.errors import InputError
from harness.files import read_text

MAX_MODEL_BYTES = 1_000_000
MAX_DEPTH = 100  # of loops, calls and operators together, so that a recursive walk cannot overflow the stack
TERMS_PER_GROUP = 24


def read_model(path: Path) -> str:
    """The text that JAGS gets. Only what JAGS would refuse is changed, and no line or column moves."""
    text = read_text(path, MAX_MODEL_BYTES).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    text = text if "\n" in text else text.replace("\r", "\n")
    return text + "\n" if "#" in text.rpartition("\n")[2] else text  # JAGS needs a comment to end in a newline


def parse_file(path: Path) -> Model:
    return parse(read_model(path), str(path))


@lru_cache(maxsize=32)
def parse(text: str, source: str = "model") -> Model:
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_MODEL_BYTES / 1e6:g} MB")
    try:
        parts: Any = _parser().parse(text)
    except UnexpectedInput as error:
        line, column, message = explain(error, text, _parser().lex(text))
        raise InputError(f"{source}:{line}:{column}: {message}") from None
    model = Model(parts[0] or (), parts[1] or (), parts[2], source)
    _check_depth(model)
    return model


def tokens(text: str) -> list[Token]:
    """The words and symbols of a text that parses, without its comments."""
    return list(_parser().lex(text))


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer="basic", transformer=_Builder())


def _check_depth(model: Model) -> None:
    level: list[Node] = [*model.declared, *model.data, *model.body]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in children(node)]
    if level:
        raise InputError(
            f"{model.source}:{level[0].line}:{level[0].column}: nested more than {MAX_DEPTH} levels deep; "
            "move a part into a node of its own"
        )


def _at(start: Token | Node) -> dict[str, Any]:
    return {"line": start.line, "column": start.column}


def _added(first: Expression, rest: Sequence[tuple[Token, Expression]]) -> Expression:
    """A long sum is added up in groups, which keeps its tree shallow and changes only its rounding."""
    if len(rest) >= TERMS_PER_GROUP:
        groups = []
        for start in range(TERMS_PER_GROUP - 1, len(rest), TERMS_PER_GROUP):
            (sign, head), *tail = rest[start : start + TERMS_PER_GROUP]
            head = Call("neg", (head,), **_at(sign)) if sign == "-" else head
            groups.append((sign.update(value="+"), _added(head, tail)))
        return _added(_added(first, rest[: TERMS_PER_GROUP - 1]), groups)
    for sign, term in rest:
        first = Call(str(sign), (first, term), **_at(sign))
    return first


@v_args(inline=True)
class _Builder(Transformer):
    """One method for each rule of the grammar. A statement is located at its start, an operator at its symbol."""

    def start(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    declarations = block = arguments = bounds = start

    def deterministic(self, target: Variable, value: Expression) -> Deterministic:
        return Deterministic(target, value, **_at(target))

    def linked(self, link: Token, target: Variable, value: Expression) -> Deterministic:
        return Deterministic(target, value, str(link), **_at(link))

    def stochastic(self, target: Variable, distribution: Token, arguments: Any, bounds: Any) -> Stochastic:
        kind, lower, upper = bounds or (None, None, None)
        return Stochastic(target, str(distribution), arguments or (), lower, upper, kind and str(kind), **_at(target))

    def loop(self, keyword: Token, counter: Token, over: Expression, body: Any) -> Loop:
        return Loop(str(counter), over, body, **_at(keyword))

    def binary(self, left: Expression, operator: Token, right: Expression) -> Call:
        return Call("^" if operator == "**" else str(operator), (left, right), **_at(operator))

    def sum(self, first: Expression, *rest: Any) -> Expression:
        return _added(first, list(zip(rest[::2], rest[1::2], strict=True)))

    def negated(self, sign: Token, value: Expression) -> Call:
        return Call("neg", (value,), **_at(sign))

    def number(self, digits: Token) -> Number:
        return Number(float(digits), **_at(digits))

    def call(self, function: Token, arguments: tuple[Expression, ...]) -> Call:
        # JAGS has no `neg`, and the tree's name for unary minus must not make it look as if it had.
        return Call("neg()" if function == "neg" else str(function), arguments, **_at(function))

    def size(self, function: Token, array: Variable) -> Call:
        return self.call(function, (array,))

    def bracketed(self, inner: Expression) -> Expression:
        return replace(inner, bracketed=True) if isinstance(inner, Call) else inner

    def variable(self, name: Token, *indices: Expression | None) -> Variable:
        return Variable(str(name), indices, **_at(name))
