"""Mistakes in model text. A rule speaks only when it is nearly sure."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from harness.bugs.lint_precision import misplaced_deviations
from harness.bugs.lint_twice import defined_twice
from harness.bugs.printer import show
from harness.bugs.syntax import (
    Call,
    Expression,
    Located,
    Loop,
    Model,
    Number,
    Variable,
    defined_names,
    reads,
    statements,
    used_variables,
    walk,
)

type Remarks = Iterator[tuple[Located, str]]

_MAX_SUGGESTIONS = 20  # each one compares a name with every other


@dataclass(frozen=True, order=True)
class Finding:
    source: str
    line: int
    column: int
    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}: {self.code} {self.message}"


def lint(model: Model, data_names: Collection[str] | None = None) -> list[Finding]:
    """Findings in the order of the text. Undefined names are looked for only when the data's names are given."""
    rules = {
        "range-precedence": _loose_ranges(model),
        "hidden-name": _hidden_names(model),
        "defined-twice": defined_twice(model),
        "sd-as-precision": misplaced_deviations(model),
    }
    if data_names is not None:
        rules["undefined-name"] = _undefined_names(model, data_names)
    return sorted(
        Finding(model.source, place.line, place.column, code, message)
        for code, remarks in rules.items()
        for place, message in remarks
    )


def _loose_ranges(model: Model) -> Remarks:
    for node in walk(*model.data, *model.body):
        spans = (node.over,) if isinstance(node, Loop) else node.indices if isinstance(node, Variable) else ()
        for span in spans:
            if not isinstance(span, Call) or span.function == ":":
                continue
            if ends := _intended_ends(replace(span, bracketed=False)):
                message = (
                    f"`:` binds tighter than `{span.function}`, so JAGS 4 reads this as `{show(span)}`, which moves "
                    f"both ends of the range; write `{show(Call(':', ends))}`, or bracket the range if that is meant"
                )
                yield min(walk(span), key=lambda part: (part.line, part.column)), message


def _intended_ends(span: Expression) -> tuple[Expression, Expression] | None:
    """The two ends that `span` would have if its `:` bound loosest, as it did in JAGS 3."""
    if not isinstance(span, Call) or span.bracketed or span.function not in (":", "+", "-", "*", "/"):
        return None
    left, right = span.arguments
    if span.function == ":":
        return left, right
    if ends := _intended_ends(left):
        return ends[0], Call(span.function, (ends[1], right))
    if (ends := _intended_ends(right)) and not _is_stride(span.function, left, *ends):
        return Call(span.function, (left, ends[0])), ends[1]
    return None


def _is_stride(operator: str, offset: Expression, first: Expression, last: Expression) -> bool:
    """`(i - 1) * K + 1:K` and `2 * 1:K` are idioms of R, and mean what they say."""
    if first != Number(1):
        return False
    return operator == "*" or (isinstance(offset, Call) and offset.function == "*" and last in offset.arguments)


def _hidden_names(model: Model) -> Remarks:
    for statement, loops in statements(model.data + model.body):
        lines = {loop.counter: loop.line for loop in reversed(loops)}
        if isinstance(statement, Loop) and statement.counter in lines:
            message = (
                f"the loop on line {lines[statement.counter]} already counts with `{statement.counter}`, "
                "and JAGS uses that outer counter inside this loop too; rename one of them"
            )
            yield statement, message
        for node in reads(statement):
            if node.indices and node.name in lines:
                message = (
                    f"the counter of the loop on line {lines[node.name]} hides the array `{node.name}`, "
                    f"so JAGS takes `{show(node)}` for the counter itself; rename the counter"
                )
                yield node, message


def _undefined_names(model: Model, data_names: Collection[str]) -> Remarks:
    known = defined_names(model) | set(data_names)
    first_uses: dict[str, Variable] = {}
    for variable in used_variables(model):
        if variable.name not in known:
            first_uses.setdefault(variable.name, variable)
    spellings = {name.lower(): name for name in sorted(known)}
    for count, (name, variable) in enumerate(first_uses.items()):
        near = difflib.get_close_matches(name.lower(), spellings, 1, 0.75) if count < _MAX_SUGGESTIONS else []
        fix = f"did you mean `{spellings[near[0]]}`?" if near else "define it, or add it to the data"
        yield variable, f"`{name}` is neither defined in the model nor in its data; {fix}"
