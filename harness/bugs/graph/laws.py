"""A distribution with its parameters and truncation: its density, its bounds and its random draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from typing import Any

import numpy as np

from harness.arrays import Array, Shape
from harness.bugs.graph.distributions import DISTRIBUTIONS, Distribution
from harness.bugs.graph.functions import exp, log, squeezed, where
from harness.bugs.graph.terms import Constant, Mismatch, Term, all_of, apply, as_term, common_shape, each


@dataclass(frozen=True)
class Law:
    distribution: Distribution
    parameters: tuple[Term, ...]
    lower: Term | None = None
    upper: Term | None = None

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for term in (*self.parameters, self.lower, self.upper) if term is not None)

    @property
    def support(self) -> list[Term | None]:
        return [None if end is None else as_term(end) for end in self.distribution.support(*self.parameters)]

    @property
    def bounds(self) -> tuple[Term | None, Term | None]:
        """The support within the truncation."""
        low, high = self.support
        return tighter("maximum", low, self.lower), tighter("minimum", high, self.upper)

    def map(self, change: Callable[[Term], Term]) -> "Law":
        lower, upper = (None if end is None else change(end) for end in (self.lower, self.upper))
        return Law(self.distribution, tuple(map(change, self.parameters)), lower, upper)

    def check(self, name: str, shape: Shape) -> None:
        """Refuse parameters that do not fit a value of this shape."""
        codes, given = self.distribution.shapes, [shape, *(parameter.shape for parameter in self.parameters)]
        if len(codes) != len(given):
            raise Mismatch(f"{name} takes {len(codes) - 1} parameter(s), not {len(self.parameters)}")
        length = next((part[0] for part, code in zip(given, codes, strict=True) if code != "s" and part), 1)
        if given != [squeezed((length,) * "svm".index(code)) for code in codes]:
            raise Mismatch(f"{name} does not fit a node and parameters of shapes {[list(part) for part in given]}")
        if (self.lower or self.upper) and (not self.distribution.tails or common_shape(self.terms)):
            raise Mismatch(f"{name} cannot be truncated like this")

    def log_density(self, x: Term) -> Term:
        """Continued past any walls."""
        density = self.distribution.density(x, *self.parameters)
        return density - log(self._mass()) if self.lower or self.upper else density

    def margins(self, x: Term) -> list[Term]:
        """How far the value is inside its bounds."""
        low, high = self.bounds
        return ([x - low] if low else []) + ([high - x] if high else [])

    def exact_log_density(self, x: Term) -> Term:
        limits = [limit >= 0 for limit in self.margins(x) + self.distribution.walls(x, *self.parameters)]
        if not limits:
            return self.log_density(x)
        return where(
            reduce(Term.__and__, limits) if self.distribution.tails else all_of(*limits), self.log_density(x), -inf
        )

    def tails(self, x: Term) -> tuple[Term, Term]:
        """Of the whole distribution, at any value. Outside the support the formula sees a harmless one."""
        assert self.distribution.tails
        whole, (low, high), no = self.distribution.values == "whole", self.support, as_term(0)
        x = each("floor", x) if whole else x
        under = each("equal", x, -inf) | (no if low is None else x < low if whole else x <= low)
        over = each("equal", x, inf) | (no if high is None else x >= high)
        if isinstance(outside := under | over, Constant) and outside.value.all():
            return where(under, 0, 1), where(under, 1, 0)
        harmless = no if low is None else low if whole else low + 1 if high is None else (low + high) / 2
        below, above = self.distribution.tails(where(outside, harmless, x), *self.parameters)
        return where(under, 0, where(over, 1, below)), where(under, 1, where(over, 0, above))

    def _ends(self) -> tuple[Term, Term, Term, Term]:
        """Both tails at the lower end of the truncation, then at the upper."""
        lower, upper = self.lower or as_term(-inf), self.upper or as_term(inf)
        return *self.tails(each("ceil", lower) - 1 if self.distribution.values == "whole" else lower), *self.tails(
            upper
        )

    def _mass(self) -> Term:
        below_low, above_low, below_high, above_high = self._ends()
        if not (self.lower and self.upper):
            return above_low if self.lower else below_high
        return where(below_low > 0.5, above_low - above_high, below_high - below_low)

    def draw(self, rng: np.random.Generator, batch: Shape, value_of: Callable[[Term], Array]) -> Array:
        """Shaped `(*shape, *batch)`."""
        values = [value_of(term) for term in self.parameters]
        if self.distribution.draw:
            shapes = [
                p.shape or (1,) * "svm".index(c)
                for p, c in zip(self.parameters, self.distribution.shapes[1:], strict=True)
            ]
            values = [
                np.moveaxis(np.broadcast_to(v, s + batch), (-2, -1), (0, 1))
                for v, s in zip(values, shapes, strict=True)
            ]
            return np.moveaxis(self.distribution.draw(rng, *values), (0, 1), (-2, -1))
        scipy = partial(_scipy, self.distribution)
        if not (self.lower or self.upper):
            return scipy("rvs", [], values, size=batch, random_state=rng)
        below_low, above_low, below_high, above_high = map(value_of, self._ends())
        share = rng.random(batch)
        from_above = scipy("isf", [above_low + share * (above_high - above_low)], values)
        return np.where(
            below_low > 0.5, from_above, scipy("ppf", [below_low + share * (below_high - below_low)], values)
        )


def tighter(how: str, *ends: Term | None) -> Term | None:
    present = [end for end in ends if end is not None]
    return reduce(partial(each, how), present) if present else None


def _scipy(
    distribution: Distribution, method: str, first: list[Array], parameters: list[Array], **options: Any
) -> Array:
    from scipy import stats

    assert distribution.scipy
    name, *arguments = distribution.scipy(*parameters)
    return getattr(getattr(stats, name), method)(*first, *arguments, **options)


def distribution_function(name: str, arguments: tuple[Term, ...]) -> Term | None:
    """`logdensity.norm`, `dnorm`, `pnorm`, `qnorm` and their like; None for any other name."""
    kind = "logdensity." if name.startswith("logdensity.") else name[0]
    distribution = DISTRIBUTIONS.get("d" + name.removeprefix(kind))
    if not distribution or not arguments or not (kind == "logdensity." or (kind in "dpq" and distribution.tails)):
        return None
    x, law = arguments[0], Law(distribution, arguments[1:])
    if not distribution.tails or len(arguments) != len(distribution.shapes):  # scalar functions take any arrays
        law.check(name, x.shape)
    if kind == "q":
        return apply(
            "call", common_shape(arguments), arguments, lambda p, *rest: _scipy(distribution, "ppf", [p], [*rest])
        )
    if kind == "p":
        return law.tails(x)[0]
    return exp(law.exact_log_density(x)) if kind == "d" else law.exact_log_density(x)
