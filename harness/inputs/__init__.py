"""Recipes turn users' files into a model's data."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.study import Study, validated

if TYPE_CHECKING:
    from harness.inputs.subject import Subject


def prepare(study: Study) -> "Subject":
    """Each kind of recipe is a module with a pydantic `Recipe` and a `build(recipe, study)`."""
    kind = import_module(f"harness.inputs.{study.kind}")
    return kind.build(validated(kind.Recipe, study.recipe, f"{study.source}: recipe"), study)
