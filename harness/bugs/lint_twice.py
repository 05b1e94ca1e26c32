"""Finds nodes that are defined twice, without knowing the data.

Each relation is tried at the ends of its loops and ranges, with indices kept as linear forms such as `N - 1`.
Two tries that land on the same form define the same node, provided that their loops run at all.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product

from harness.bugs.printer import show
from harness.bugs.syntax import Call, Expression, Located, Loop, Model, Number, Relation, Variable, relations, walk

type Form = frozenset[tuple[Hashable, float]]  # coefficients by term; the constant's term is None
type Counters = Mapping[str, Form]

_SHORT_RANGE = 12  # is tried in full
_MAX_TRIES = 150
_MAX_LOOPS = 6


def defined_twice(model: Model) -> Iterator[tuple[Located, str]]:
    for block in (model.data, model.body):
        switches = {id(node) for node in walk(*block) if isinstance(node, Loop) and _is_switch(node)}
        owners: dict[str, dict[tuple[Form, ...], Relation]] = defaultdict(dict)
        for relation, loops in relations(block):
            if len({loop.counter for loop in loops}) < len(loops) or len(loops) > _MAX_LOOPS:
                continue
            if not any(id(loop) in switches for loop in loops) and (rival := _claim(relation, loops, owners)):
                yield relation, _message(relation, rival, loops)


def _is_switch(loop: Loop) -> bool:
    """With no `if` in the language, people write `for (i in 1:flag)` and never use the counter."""
    return bool(_mentions(loop.over)) and loop.counter not in _mentions(loop)


def _mentions(node: Expression | Loop) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Variable)}


def _claim(
    relation: Relation, loops: tuple[Loop, ...], owners: Mapping[str, dict[tuple[Form, ...], Relation]]
) -> Relation | None:
    """Records the relation's nodes, and returns a relation that already has one of them."""
    taken = owners[relation.target.name]
    for node in islice(_nodes(relation.target, loops), _MAX_TRIES):
        whole_array = taken.get(()) if node else next(iter(taken.values()), None)
        if rival := taken.get(node) or whole_array:
            return rival
        taken[node] = relation
    return None


def _message(relation: Relation, rival: Relation, loops: tuple[Loop, ...]) -> str:
    target = show(relation.target)
    if rival is not relation:
        fix = "remove one, or keep their indices apart"
        if type(rival) is not type(relation) and rival.target == relation.target:
            fix = "remove one, or move a transformation of data into a `data { ... }` block"
        return f"`{target}` defines a node that `{show(rival.target)}` on line {rival.line} already defines; {fix}"
    for loop in reversed(loops):
        if not any(index and loop.counter in _mentions(index) for index in relation.target.indices):
            return (
                f"`{target}` is defined again on each pass of the loop on line {loop.line}; "
                f"index it by `{loop.counter}`, or move it out of the loop"
            )
    return f"`{target}` is the same node on different passes of its loops; give each pass its own index"


def _nodes(target: Variable, loops: tuple[Loop, ...]) -> Iterator[tuple[Form, ...]]:
    passes: list[Counters] = [{}]
    for loop in loops:
        deeper = ({**outer, loop.counter: value} for outer in passes for value in _values(loop.over, outer))
        passes = list(islice(deeper, _MAX_TRIES))
    for counters in passes:
        yield from product(*(_values(index or Number(1), counters) for index in target.indices))


def _values(span: Expression, counters: Counters) -> list[Form]:
    if not (isinstance(span, Call) and span.function == ":"):
        return [_form(span, counters)]
    first, last = (_form(end, counters) for end in span.arguments)
    steps = _constant(_plus(last, first, -1))
    if steps is not None and steps < _SHORT_RANGE:
        return [_plus(first, _number(step)) for step in range(_SHORT_RANGE) if step <= steps]
    return [first, last]


def _form(expression: Expression, counters: Counters) -> Form:
    match expression:
        case Number(value):
            return _number(value)
        case Variable(name) if name in counters:
            return counters[name]
        case Variable(name, indices):
            return _term(name, *(index and _form(index, counters) for index in indices))
    assert isinstance(expression, Call)
    forms = [_form(argument, counters) for argument in expression.arguments]
    if expression.function in ("+", "-"):
        return _plus(forms[0], forms[1], 1 if expression.function == "+" else -1)
    if expression.function == "*":
        for factor, other in (forms, forms[::-1]):
            if (scale := _constant(factor)) is not None:
                return _plus(_number(0), other, scale)
    return _term(f"{expression.function}()", *forms)


@lru_cache(maxsize=10_000)  # equal terms are then one object, and compare at once however deep they are
def _term(*identity: Hashable) -> Form:
    return frozenset({(identity, 1)})


def _number(value: float) -> Form:
    return frozenset({(None, value)} if value else ())


def _constant(form: Form) -> float | None:
    terms = dict(form)
    return terms.get(None, 0) if terms.keys() <= {None} else None


def _plus(first: Form, second: Form, scale: float = 1) -> Form:
    terms = dict(first)
    for term, coefficient in second:
        terms[term] = terms.get(term, 0) + scale * coefficient
    return frozenset(item for item in terms.items() if item[1])
