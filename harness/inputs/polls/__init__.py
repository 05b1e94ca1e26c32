"""Poll tracking: from a table of polls to a model's data, and from its draws to tables and charts."""

from harness.inputs.polls.recipe import Recipe
from harness.inputs.polls.subject import build

__all__ = ["Recipe", "build"]
