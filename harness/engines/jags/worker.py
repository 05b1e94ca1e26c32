"""The process that holds one JAGS chain, and the only module that imports pyjags.

JAGS can crash or hang in native code, so it lives where it can be killed.
"""

import faulthandler
import io
import sys
import time
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

import numpy as np

from harness.archive import Arrays, Header, group, pack, unpack
from harness.orphans import exit_with

_SPARSE_THINNING = 20  # beyond this, it pays to skip the forward sampling that any monitor sets off in every sweep


def _import_pyjags() -> ModuleType:
    # pyjags imports these for helpers that we never call, at ten times the cost of the rest.
    sys.modules.update({name: ModuleType(name) for name in ("arviz", "h5py")})
    import pyjags

    return pyjags


def _masked(arrays: Arrays) -> dict[str, Any]:
    """To pyjags a missing value is masked; NaN would be taken as a number."""
    return {name: np.ma.masked_where(np.isnan(values), values) for name, values in arrays.items()}


def _unmasked(values: Any) -> Any:
    values = np.ma.filled(np.ma.asarray(values, float), np.nan)
    return np.where((values < -1.79e308) & np.isfinite(values), np.nan, values)  # JAGS's own NA


class Session:
    """Each method answers the request of the same name."""

    def __init__(self) -> None:
        self.pyjags = _import_pyjags()
        self.model: Any = None

    def compile(self, arrays: Arrays, text: str, modules: list[str], seed: int, run_data_block: bool) -> Arrays:
        for module in ["basemod", "bugs", *modules, "dic"]:  # `dic`, which monitors deviance, must come late
            self.pyjags.load_module(module)
        inits = {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": seed} | _masked(group(arrays, "inits"))
        data = _masked(group(arrays, "data"))
        self.model = None  # two large graphs need not be in memory at once
        self.model = self.pyjags.Model(
            text, data, inits, chains=1, adapt=0, generate_data=run_data_block, progress_bar=False
        )
        return {}

    def state(self, arrays: Arrays) -> Arrays:
        """The unobserved stochastic nodes."""
        return {name: _unmasked(values) for name, values in self.model.parameters[0].items() if name[0] != "."}

    def update(self, arrays: Arrays, sweeps: int) -> Arrays:
        self.model.update(sweeps)
        return {}

    def draw(self, arrays: Arrays, shapes: dict[str, list[int] | None], draws: int, thin: int) -> Arrays:
        """Monitors end adaptation. Each variable is trimmed to its shape, if one is given."""
        if thin <= _SPARSE_THINNING:
            return self._sample(shapes, draws * thin, thin)
        rows = []
        for _ in range(draws):
            rows.append(self._sample(shapes, 1, 1))
            self.model.update(thin - 1)
        return {name: np.concatenate([row[name] for row in rows]) for name in shapes}

    def _sample(self, shapes: dict[str, list[int] | None], sweeps: int, thin: int) -> Arrays:
        samples, kept = self.model.sample(sweeps, list(shapes), thin), {}
        for name, shape in shapes.items():
            values = np.moveaxis(samples[name][..., 0], -1, 0)
            if shape is not None:  # JAGS gives a scalar one dimension
                values = values[:, *map(slice, shape)].reshape(len(values), *shape)
            kept[name] = _unmasked(values)
        return kept


def serve(connection: Connection) -> None:
    session = Session()
    while True:
        try:
            request, arrays = unpack(io.BytesIO(connection.recv_bytes()))
        except EOFError:
            return
        # Compiling holds the GIL, so only this watchdog, written in C, can end an orphan that hangs there.
        faulthandler.dump_traceback_later(request.pop("timeout") + 5, exit=True)
        began = time.process_time()
        reply: Header = {}
        try:
            arrays = getattr(session, request.pop("action"))(arrays, **request)
        except (session.pyjags.console.JagsError, ValueError) as error:
            reply, arrays = {"error": str(error)}, {}
        faulthandler.cancel_dump_traceback_later()
        message = io.BytesIO()
        pack(message, reply | {"seconds": time.process_time() - began}, arrays)
        connection.send_bytes(message.getbuffer())


if __name__ == "__main__":
    exit_with(int(sys.argv[2]))
    serve(Connection(int(sys.argv[1])))
