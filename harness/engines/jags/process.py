"""Our end of a JAGS worker process."""

import io
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing import Pipe
from typing import Any, Self

from harness.archive import Arrays, grouped, pack, unpack
from harness.arrays import Data
from harness.errors import EngineError, InputError

HANG_SECONDS = 120.0  # for requests that are sized to take under a second


class Refused(InputError):
    """JAGS's own complaint about a model, its data or its starting values."""


class Process:
    def __init__(self, text: str, modules: Sequence[str] = (), label: str = "JAGS") -> None:
        self.text, self.modules, self.label = text, list(modules), label
        self.cpu_seconds = 0.0
        self._connection, theirs = Pipe()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self.worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.engines.jags.worker", str(theirs.fileno()), str(os.getpid())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C reaches only the parent, which then ends its workers
        )
        theirs.close()

    def compile(
        self, data: Data, inits: Data, seed: int, *, run_data_block: bool = True, timeout: float | None = None
    ) -> None:
        arrays = grouped(data=data, inits=inits)
        self.ask(
            "compile", arrays, timeout, text=self.text, modules=self.modules, seed=seed, run_data_block=run_data_block
        )

    def ask(self, action: str, arrays: Arrays | None = None, timeout: float | None = None, **request: Any) -> Arrays:
        timeout = max(timeout or 0, HANG_SECONDS)
        message = io.BytesIO()
        pack(message, request | {"action": action, "timeout": timeout}, arrays or {})
        try:
            self._connection.send_bytes(message.getbuffer())
            if not self._connection.poll(timeout):
                self.worker.kill()
                raise EngineError(f"{self.label} hung: no answer in {timeout:g} s, so it was stopped")
            reply, arrays = unpack(io.BytesIO(self._connection.recv_bytes()))
        except (EOFError, OSError):
            raise EngineError(f"{self.label} crashed: {self._last_words()}") from None
        if "error" in reply:
            raise Refused(reply["error"].split("\n\nModel code:")[0].strip())
        self.cpu_seconds += reply["seconds"]
        return arrays

    def _last_words(self) -> str:
        code = self.worker.wait()
        self._output.seek(0)
        ending = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return "; ".join([str(ending), *self._output.read().decode(errors="replace").strip().splitlines()[-1:]])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.kill()
        self.worker.wait()
        self._connection.close()
        self._output.close()
