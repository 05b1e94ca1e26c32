"""Says in plain words why a model does not parse."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from lark import Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

_CHARACTER_HINTS = {
    "!": "JAGS 4.3 has no working `!`; write `x == 0`",
    "&": "write `&&`",
    "|": "write `||`",
    "_": "a name starts with a letter",
    ".": "a name starts with a letter",
    '"': "the file should hold only the model, without the R or Python code around it",
    "\N{MINUS SIGN}": "write `-`",
    "\N{EN DASH}": "write `-`",
    "\N{TILDE OPERATOR}": "write `~`",
}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_RESERVED = ("var", "data", "model", "in")


def explain(error: UnexpectedInput, text: str, tokens: Iterable[Token]) -> tuple[int, int, str]:
    """The line, the column and the message."""
    if isinstance(error, UnexpectedCharacters):
        return error.line, error.column, _bad_character(error.char)
    assert isinstance(error, UnexpectedToken)
    found, ended = error.token, error.token.type == "$END"
    before: list[Token] = []
    with suppress(UnexpectedCharacters):
        for token in tokens:
            if not ended and token.start_pos == found.start_pos:
                break
            before.append(token)
    unclosed = _unclosed(before)
    if ended:
        if not unclosed:
            return max(error.line, 1), max(error.column, 1), "the text ends without a `model { ... }` block"
        comment = "; a `/*` has no `*/`" if text.rfind("/*") > text.rfind("*/") else ""
        return unclosed[-1].line or 1, unclosed[-1].column or 1, f"this `{unclosed[-1]}` is never closed{comment}"
    hint = _hint(found, before, unclosed) or _expectation(error.expected, unclosed)
    return error.line, error.column, f"unexpected `{found[:40]}`: {hint}"


def _bad_character(character: str) -> str:
    plain = character.isascii() and character.isprintable()
    shown = f"`{character}`" if plain else f"U+{ord(character):04X} ({unicodedata.name(character, 'control').lower()})"
    return f"unexpected character {shown}: {_CHARACTER_HINTS.get(character, 'JAGS allows it only in a comment')}"


def _unclosed(tokens: list[Token]) -> list[Token]:
    opened = []
    for token in tokens:
        if token.value in _CLOSERS:
            opened.append(token)
        elif token.value in _CLOSERS.values():
            opened.pop()
    return opened


def _hint(found: Token, before: list[Token], unclosed: list[Token]) -> str | None:
    """The habits that people bring from R, Stan and WinBUGS."""
    earlier, last = ["", "", *map(str, before)][-2:]
    inside = unclosed[-1] if unclosed else None
    owner = next((str(before[i - 1]) for i, token in enumerate(before) if token is inside), "")
    if not unclosed and "model" in before and last == "}":
        return "nothing may follow the model block; look for a `}` too many, and keep data in a file of its own"
    if not unclosed:
        return "a model is an optional `var` list, an optional `data { ... }`, then `model { ... }`"
    rules = [
        (
            owner in ("if", "while") or last == "else" or before[-4:][0] in ("if", "while"),
            "JAGS has no `if` or `while`; use `ifelse(condition, a, b)`",
        ),
        (owner == "for" and "for" in before[-3:], "a loop starts `for (i in 1:n)`"),
        (owner in ("length", "dim"), f"`{owner}` takes a variable, not an expression"),
        (found in _RESERVED and owner != "for", "it is a reserved word, so choose another name"),
        (found == "}" and last == "{", "a block needs at least one statement"),
        (found == ";" and last in (";", "}"), "a `;` may only end a `<-` or `~` statement"),
        (found == "(" and last[:1].isalpha(), f"the `(` must be on the same line as `{last[:40]}`"),
        (last == "~", "a distribution follows `~`, as in `dnorm(0, 1)`"),
        (found == "~" and last == ")", "the left of `~` is a variable, without a function"),
        (found == "<-" and inside != "{", "to compare with a negative number, write `< -`"),
        (found == "=" and inside != "{", "arguments go by position, without names; to compare, write `==`"),
        (found == "[" and last in (")", "]"), "only a variable takes indices, in one pair of brackets"),
        (found == ":" and earlier == ":", "a range has two ends"),
        (found.type == "COMPARE" and earlier in ("<", ">", "<=", ">="), "join two comparisons with `&&`"),
        (found == "/" and last == "/", "a comment starts with `#`"),
        (found.type == "BOUNDS", f"`{found}(lower, upper)` may only follow a distribution"),
    ]
    return next((hint for applies, hint in rules if applies), None)


def _expectation(expected: set[str], unclosed: list[Token]) -> str:
    inside = unclosed[-1]
    if "NUMBER" in expected:
        return "expected a number, a name or `(`"
    if expected == {"LBRACE"}:
        return "expected `{`, which a loop needs even around one statement"
    if expected == {"NAME"}:
        return "expected a name"
    if inside != "{":
        return f"expected `,` or the `{_CLOSERS[inside]}` that closes line {inside.line}, column {inside.column}"
    return "expected a statement, such as `x <- ...` or `x ~ ...`"
