"""Finds a standard deviation where JAGS wants a precision.

Many sound models call a precision `sigma`, so a name counts only when the model says nothing to the contrary.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from harness.bugs.constants import value_of
from harness.bugs.printer import show
from harness.bugs.syntax import Call, Deterministic, Expression, Located, Model, Relation, Variable, relations

_SECOND_IS_PRECISION = {"dnorm", "dlnorm", "dt", "dnt"}
_DEVIATION_WORDS = {"sd", "sigma", "sig", "stdev", "stddev", "std", "se"}
_PRECISION_WORDS = {"prec", "precision", "tau", "inv", "inverse"}


def misplaced_deviations(model: Model) -> Iterator[tuple[Located, str]]:
    everything = [relation for relation, _ in relations(model.data + model.body)]
    definitions: dict[str, list[Relation]] = defaultdict(list)
    powers_taken: dict[str, set[float]] = defaultdict(set)
    for relation in everything:
        definitions[relation.target.name].append(relation)
        if isinstance(relation, Deterministic) and (power := _as_power(relation.value)):
            powers_taken[power[0].name].add(power[1])
    reasons: dict[str, str | None] = {}

    for relation in everything:
        if isinstance(relation, Deterministic) or relation.distribution not in _SECOND_IS_PRECISION:
            continue
        for argument in relation.arguments[1:2]:
            if not (power := _as_power(argument)) or power[1] not in (1, 2):
                continue
            name = power[0].name
            if name not in reasons:
                reasons[name] = _why_a_deviation(name, definitions[name], powers_taken[name])
            if reasons[name]:
                yield (
                    power[0],
                    (
                        f"the second argument of `{relation.distribution}` is a precision, 1 / variance, but `{name}` "
                        f"{reasons[name]}; write `pow({show(power[0])}, -2)`"
                    ),
                )


def _why_a_deviation(name: str, definitions: list[Relation], powers_taken: set[float]) -> str | None:
    if powers_taken & {-0.5, -1}:
        return None
    if -2 in powers_taken:
        return "is a standard deviation where the model raises it to the power -2"
    words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}
    if words & _DEVIATION_WORDS and not words & _PRECISION_WORDS and all(map(_suits_a_deviation, definitions)):
        return "is named like a standard deviation"
    return None


def _suits_a_deviation(definition: Relation) -> bool:
    if isinstance(definition, Deterministic):
        power = _as_power(definition.value)
        return power is not None and abs(power[1]) == 0.5
    return definition.distribution in ("dunif", "dexp", "dnorm", "dt")  # a gamma prior is the mark of a precision


def _as_power(expression: Expression) -> tuple[Variable, float] | None:
    """`(x, p)` if the expression is x to the power p, however that is spelt."""
    match expression:
        case Variable():
            return expression, 1
        case Call("sqrt", (base,)):
            return _raised(base, 0.5)
        case Call("pow" | "^", (base, exponent)):
            return _raised(base, value_of(exponent))
        case Call("/", (numerator, base)) if value_of(numerator) == 1:
            return _raised(base, -1)
        case Call("*" | "/" as operator, (left, right)):
            first, second = _as_power(left), _as_power(right)
            if first and second and first[0] == second[0]:
                return first[0], first[1] + (second[1] if operator == "*" else -second[1])
    return None


def _raised(base: Expression, exponent: float | None) -> tuple[Variable, float] | None:
    power = _as_power(base)
    return (power[0], power[1] * exponent) if power and exponent is not None else None
