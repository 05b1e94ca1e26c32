"""The log density as one term whose only input is the coordinates."""

from collections import defaultdict
from functools import partial

import numpy as np

from harness.bugs.compiler.program import COORDINATES, Program
from harness.bugs.compiler.schedule import Stage, in_turn, schedule
from harness.bugs.compiler.steps import Step
from harness.bugs.compiler.tape import Recursion, record
from harness.bugs.graph.functions import total, where
from harness.bugs.graph.laws import Law
from harness.bugs.graph.terms import (
    Apply,
    Constant,
    Indices,
    Read,
    Term,
    as_term,
    constant,
    join,
    reads,
    rewrite,
    walk,
)
from harness.bugs.graph.unroll import by_pass

_UNROLLED = 12  # steps of a recursion, beyond which a loop compiles faster
_SLICES = 4  # in one read, beyond which a gather is faster


def _indices(values: np.ndarray) -> Term:
    return Constant(values.shape, values.astype(np.int32))


class Lowering:
    """Replaces each read by slices or gathers of the terms that computed its cells, here called pieces."""

    def __init__(self, program: Program, coordinates: Term) -> None:
        self.program, self.coordinates = program, coordinates
        self.pieces: list[tuple[Term, int]] = []
        self.homes: dict[str, Indices] = {}  # each cell's piece, element and pass
        for stage in schedule(program, [chart.step for chart in program.charts] + program.computed):
            if sum(map(len, stage)) > _UNROLLED:
                self._recur(stage)
            else:
                for step in in_turn([stage]):
                    self._add(step.target, self.lower(step.term, step.line))

    def lower(self, root: Term, line: int) -> Term:
        self.require_gradient(root, line)
        return rewrite(root, lambda term: self._read(term) if isinstance(term, Read) else term)

    def require_gradient(self, root: Term, line: int) -> None:
        for term in walk(root):
            if isinstance(term, Apply) and term.operation == "call":
                raise self.program.declined(line, "hmc cannot differentiate a quantile function")
            if isinstance(term, Apply) and term.operation == "betainc" and reads(*term.arguments[:2]):
                raise self.program.declined(line, "hmc cannot differentiate this distribution function by its shape")

    def _homes(self, name: str) -> Indices:
        if name not in self.homes:
            self.homes[name] = np.full((3, len(self.program.fixed[name])), -1)
        return self.homes[name]

    def _add(self, target: Read, term: Term) -> None:
        cells = by_pass(target.cells)
        self._homes(target.name)[:, cells] = np.full(cells.shape, len(self.pieces)), *np.indices(cells.shape)
        self.pieces.append((join([term], [cells.shape[1]]), cells.shape[1]))

    def _coordinates(self, read: Read) -> Term:
        first = int(read.cells.flat[0])
        if (read.cells.ravel() == first + np.arange(read.cells.size)).all():
            return Apply(read.shape, "block", (self.coordinates,), (first, read.cells.shape))
        return Apply(read.shape, "gather", (_indices(read.cells), self.coordinates))

    def _read(self, read: Read) -> Term:
        if read.name == COORDINATES:
            return self._coordinates(read)
        piece, element, passes = self._homes(read.name)[:, by_pass(read.cells)]
        fixed = np.nan_to_num(self.program.fixed[read.name][read.cells])
        in_order = (piece == piece[0]) & (passes == passes[0]) & ((np.arange(read.size) == element.T).T | (piece < 0))
        if in_order.all() and all(self.pieces[p][0].shape == read.shape for p in np.unique(piece[piece >= 0])):
            breaks = np.flatnonzero((np.diff(piece[0]) != 0) | ((np.diff(passes[0]) != 1) & (piece[0, 1:] >= 0))) + 1
            if len(breaks) < _SLICES:
                runs = np.split(np.arange(piece.shape[1]), breaks)
                parts: list[Term] = [
                    Constant(read.shape, fixed[..., run, None])
                    if piece[0, run[0]] < 0
                    else Apply(
                        read.shape, "passes", (self.pieces[piece[0, run[0]]][0],), (int(passes[0, run[0]]), len(run))
                    )
                    for run in runs
                ]
                return join(parts, list(map(len, runs)))
        sources: list[Term] = []
        positions, offset = np.zeros_like(piece), 0
        for number in np.unique(piece):
            here = piece == number
            if number < 0:
                term, count = Constant((), by_pass(fixed)[here][:, None]), int(here.sum())
                positions[here] = offset + np.arange(count)
            else:
                term, count = self.pieces[number]
                positions[here] = offset + element[here] * count + passes[here]
            sources.append(term)
            offset += term.size * count
        return Apply(read.shape, "gather", (_indices(positions.reshape(read.cells.shape)), *sources))

    def _recur(self, stage: Stage) -> None:
        """A loop over the waves, which carries the variables that they write in one array."""
        steps = list(dict.fromkeys(step for wave in stage for step in wave))
        sizes = {step.target.name: len(self.program.fixed[step.target.name]) for step in steps}
        offsets = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
        arguments = [
            join([self._read(Read((), name, np.arange(size))) for name, size in sizes.items()], [*sizes.values()])
        ]
        bodies = []
        for step in steps:
            self.require_gradient(step.term, step.line)
            turns = np.full((len(stage), max(len(wave.get(step, ())) for wave in stage)), -1)
            for row, wave in zip(turns, stage, strict=True):
                row[: len(wave.get(step, ()))] = wave.get(step, ())
            carried = [read for read in step.reads if read.name in sizes]
            outer = _independent(step.term, carried)
            arguments += [_indices(turns), *(_indices(r.cells + offsets[r.name]) for r in (step.target, *carried))]
            arguments += [self.lower(term, step.line) for term in outer]
            bodies.append((record([step.term], [*carried, *outer])[0], len(carried), len(outer)))
        carry = Apply((), "recur", tuple(arguments), (Recursion(tuple(bodies)),))
        for step in steps:
            positions = _indices(step.target.cells + offsets[step.target.name])
            self._add(step.target, Apply(step.target.shape, "gather", (positions, carry)))


def _independent(root: Term, carried: list[Read]) -> list[Term]:
    """The largest parts of an expression that do not depend on the carried reads."""
    dependent: set[Term] = set(carried)
    parts: list[Term] = []
    for term in walk(root):
        if isinstance(term, Apply) and not dependent.isdisjoint(term.arguments):
            dependent.add(term)
            parts += [argument for argument in term.arguments if argument not in dependent]
    return list(dict.fromkeys(parts))


def _merged(lowering: Lowering, factors: list[Step]) -> list[tuple[Term, Law, int]]:
    """Alike factors as one, so that each formula compiles once: its value, its law and its number of passes."""
    alike = defaultdict(list)
    for factor in factors:
        lower, x = partial(lowering.lower, line=factor.line), lowering.program.folded(factor.target)
        lowering.require_gradient(factor.law.log_density(x), factor.line)
        x, law = lower(x), factor.law.map(lower)
        kinds = tuple((term.shape, isinstance(term, Constant)) for term in (x, *law.terms))
        # A matrix that many passes share is factorised once, which joining would undo.
        apart = factor if law.lower or law.upper or "m" in law.distribution.shapes else None
        alike[id(law.distribution), kinds, apart].append((x, law, factor.count))
    merged = []
    for group in alike.values():
        xs, laws, counts = map(list, zip(*group, strict=True))
        if len(group) > 1:
            parameters = zip(*(law.parameters for law in laws), strict=True)
            xs, laws = [join(xs, counts)], [Law(laws[0].distribution, tuple(join([*p], counts) for p in parameters))]
        merged.append((xs[0], laws[0], sum(counts)))
    return merged


def _sum(terms: list[tuple[Term, int]]) -> Term:
    """Over every pass, each term being given with its number of passes."""
    result = as_term(0)
    for term, count in terms:
        if isinstance(term, Constant):
            result += constant(np.broadcast_to(term.value, (*term.shape, count, 1)).sum())
        else:
            result += Apply((), "sum of passes", (total(term),), (count,))
    return result


def log_density(program: Program, coordinates: Term) -> list[Term]:
    """The density of the coordinates, continued past its walls; the part that is Jacobian; the distances to walls."""
    lowering = Lowering(program, coordinates)
    jacobian = _sum([(lowering.lower(c.log_jacobian, c.step.line), c.step.count) for c in program.charts])
    densities = [(law.log_density(x), count) for x, law, count in _merged(lowering, program.priors)]
    walls = []
    for x, law, count in _merged(lowering, program.likelihoods):
        densities.append((law.log_density(x), count))
        for wall in law.margins(x) + law.distribution.walls(x, *law.parameters):
            if isinstance(wall, Constant):
                densities.append((where(wall < 0, -np.inf, 0), count))
            else:
                walls.append(wall)
    return [_sum(densities) + jacobian, jacobian, *walls]
