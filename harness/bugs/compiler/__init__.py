"""From a model's text and data to a differentiable density. Only `density` and `tape` import JAX."""

from harness.bugs.compiler.values import pointwise

__all__ = ["pointwise"]
