import numpy as np
import pytest

from harness.bugs.compiler.density import compile_density
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.sparsity import find_sparsity
from harness.bugs.parser import parse
from harness.engines.hmc.check import check_density
from harness.engines.jags import Oracle


@pytest.fixture(scope="session")
def jags():
    """JAGS's log joint density and monitors for any text, from one process."""
    with Oracle("", "m.bug") as oracle:

        def reading(text):
            oracle.text = text
            return oracle

        yield reading


@pytest.fixture
def agrees(jags):
    """The compiled density must be JAGS's, its gradient its own slope, and its Hessian within the pattern."""

    def check(text, data):
        data = {name: np.asarray(values, float) for name, values in data.items()}
        program, rng = Program(parse(text, "m.bug"), data), np.random.default_rng(0)
        density = compile_density(program)
        points = program.start + 0.1 * rng.normal(size=(2, program.size))
        keep = {name: program.shapes[name] for name in program.block.defined}
        check_density(jags(text), program, density, data, keep, points, rng)
        pairs = [(density(points[0] + step), density(points[0] - step)) for step in 1e-6 * np.eye(program.size)]
        slopes = [(up.value - down.value) / 2e-6 for up, down in pairs]
        np.testing.assert_allclose(density(points[0]).gradient, slopes, rtol=1e-5, atol=1e-5)
        hessian = np.array([(up.gradient - down.gradient) / 2e-6 for up, down in pairs])
        assert np.abs(hessian[~find_sparsity(program).pattern.toarray()]).max(initial=0) < 1e-6
        return program

    return check
