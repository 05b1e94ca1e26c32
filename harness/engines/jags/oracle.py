"""JAGS as the judge of what a model's text means."""

from collections.abc import Iterable, Sequence

from harness.arrays import Data
from harness.engines.jags.process import Process


class Oracle(Process):
    def __init__(self, text: str, source: str, modules: Sequence[str] = ()) -> None:
        super().__init__(text, [*modules, "dic"], f"JAGS, reading {source},")

    def evaluate(self, values: Data, monitors: Iterable[str] = ()) -> tuple[float, Data]:
        """The log joint density of every stochastic node that has a value, and the monitored variables."""
        self.compile(values, {}, seed=1)
        found = self.ask("draw", shapes=dict.fromkeys(["deviance", *monitors]), draws=1, thin=1)
        return -float(found.pop("deviance").sum()) / 2, {name: draws[0] for name, draws in found.items()}
