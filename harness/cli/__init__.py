"""The `harness` command."""

import atexit
import gc
import io
import signal
import sys

from harness.errors import EngineError, HarnessError


def main() -> None:
    # Looking for cycles among the libraries' objects, as they load and again at exit, costs a tenth of a run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from harness.cli.commands import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that cannot show a name
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        app()
    except (HarnessError, OSError, MemoryError) as error:
        from harness.printable import printable

        print(f"error: {printable(str(error) or 'out of memory')}", file=sys.stderr)
        sys.exit(3 if isinstance(error, EngineError) else 2)
