import time
from dataclasses import dataclass, replace

import numpy as np
import pytest

from harness.bugs.layout import lay_out
from harness.bugs.parser import parse
from harness.engines.job import Job, padded
from harness.engines.run import sample
from harness.study import Sampling


@dataclass
class Engines:
    def job(self, text, data, monitor=(), seed=1, **sampling):
        model, data = parse(text, "m.bug"), {name: np.asarray(values, float) for name, values in data.items()}
        layout = lay_out(model, data)
        data = {name: padded(values, layout.shapes[name]) for name, values in data.items() if name in layout.shapes}
        keep = {name: layout.shapes[name] for name in (*monitor, *layout.unknowns)}
        return Job(text, model, layout, data, keep, tuple(monitor or keep), seed, Sampling(**sampling))

    def start(self, job, seconds=600):
        from harness.engines import hmc

        return hmc.start(job, time.monotonic() + seconds, lambda *_: None)

    def converged(self, job, engine="hmc"):
        result, facts = sample(job, engine, None, lambda *_: None)
        assert result.problem is None
        return replace(result, summary=result.summary.dropna(subset="mcse")), facts


@pytest.fixture(scope="session")
def engines():
    return Engines()
