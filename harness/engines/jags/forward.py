"""Forward sampling in JAGS: from the prior, and of random data blocks."""

from harness.arrays import Data
from harness.bugs.canonical import canonical
from harness.bugs.syntax import Model, Stochastic, relations, variable_names
from harness.engines.jags.process import Process


def simulate(process: Process, data: Data, names: list[str], seed: int, *, run_data_block: bool = True) -> Data:
    """One joint draw of `names`. With no observations among the data it is an exact draw from the prior."""
    process.compile(data, {}, seed, run_data_block=run_data_block)
    return {name: draws[0] for name, draws in process.ask("draw", shapes=dict.fromkeys(names), draws=1, thin=1).items()}


def has_random_data(model: Model) -> bool:
    return any(isinstance(relation, Stochastic) for relation, _ in relations(model.data))


def generate_data(model: Model, data: Data, seed: int) -> Data:
    """JAGS seeds a data block from the clock, so each chain's process would get other data. Run it once, as a model."""
    names = sorted({relation.target.name for relation, _ in relations(model.data)})
    block = Model(model.declared, (), model.data)
    used = {name: data[name] for name in sorted(variable_names(block) & data.keys())}
    with Process(canonical(block)) as process:
        return simulate(process, used, names, seed % 2**31 + 1)
