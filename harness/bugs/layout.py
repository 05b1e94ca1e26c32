"""The shapes that a model's text and data give its variables, and which of them are unknown or observed."""

from dataclasses import dataclass

from harness.arrays import Data, Shape
from harness.bugs.graph.ancestry import Ancestry
from harness.bugs.graph.terms import Mask
from harness.bugs.graph.unroll import unroll
from harness.bugs.syntax import Model


@dataclass(frozen=True)
class Layout:
    shapes: dict[str, Shape]  # of every variable in use; a scalar's is ()
    unknowns: tuple[str, ...]  # variables with unobserved stochastic nodes on which data depend
    observed_cells: dict[str, Mask]  # flat, for each variable with observed stochastic nodes
    nodes: int  # scalar cells that the model block defines

    @property
    def observed(self) -> tuple[str, ...]:
        return tuple(self.observed_cells)


def lay_out(model: Model, data: Data) -> Layout:
    """Raises InputError, naming the line, where the text and the data do not fit together."""
    data_block, block = unroll(model, data)
    ancestry = Ancestry(block)
    shapes = {name: shape for name, shape in (data_block.shapes | block.shapes).items() if 0 not in shape}
    nodes = sum(int(defined.sum()) for defined in block.is_defined.values())
    observed = {name: block.is_defined[name] & block.given[name] for name in ancestry.names(ancestry.observed)}
    return Layout(shapes, ancestry.names(ancestry.unknown), observed, nodes)
