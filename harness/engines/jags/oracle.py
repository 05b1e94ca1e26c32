"""JAGS as the judge of what a model's text means."""

import re
from collections.abc import Iterable, Sequence

from harness.arrays import Data
from harness.engines.jags.process import Process


def _renamed(text: str) -> str:
    """A model's own `deviance` would hide JAGS's."""
    return re.sub(r"(?<![\w.])deviance(?![\w.])", "deviance.own", text)


class Oracle(Process):
    def __init__(self, text: str, source: str, modules: Sequence[str] = ()) -> None:
        super().__init__(_renamed(text), modules, f"JAGS, reading {source},")

    def evaluate(self, values: Data, monitors: Iterable[str] = ()) -> tuple[float, Data]:
        """The log joint density of every stochastic node that has a value, and the monitored variables."""
        names = {_renamed(name): name for name in monitors}
        self.compile({_renamed(name): array for name, array in values.items()}, {}, seed=1)
        found = self.ask("draw", shapes=dict.fromkeys(["deviance", *names]), draws=1, thin=1)
        return -float(found.pop("deviance").sum()) / 2, {names[name]: draws[0] for name, draws in found.items()}
