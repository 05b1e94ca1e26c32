"""Wall time and peak memory of a whole command, with every process that it starts."""

import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    code: int
    output: str


def timed(command: list[str], **popen) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=output, stderr=output, **popen)
        while process.returncode is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(0.25, (time.perf_counter() - began) / 10))  # a short command needs closer looks
        seconds = time.perf_counter() - began
        output.seek(0)
        return Timing(seconds, peak / 1e9, process.returncode, output.read())
