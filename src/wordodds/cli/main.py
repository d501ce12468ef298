"""The entry point: parse, run one command, and turn whatever ends it into an exit status."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from wordodds.cli.parser import parse


def main(arguments: list[str]) -> int:
    try:
        options = parse(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    from wordodds.cli.console import fail, reporting
    from wordodds.runtime.errors import WordoddsError
    from wordodds.runtime.memory import set_memory
    from wordodds.runtime.threads import set_threads

    options.arguments = arguments
    try:
        with reporting(options.quiet):
            set_threads(options.threads)
            set_memory(options.memory)
            if options.command in ("demo", "train", "evaluate", "inspect"):
                import_module("wordodds.cli.head_start").arrange(getattr(options, "method", None))
            import_module(f"wordodds.cli.{options.command}").run(options)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        return 0
    except KeyboardInterrupt:
        return fail("Stopped.", 130)
    except WordoddsError as error:
        return fail(str(error))
    except MemoryError:
        return fail(
            "The machine ran out of memory. Give a smaller budget with --memory, such as --memory 1GB."
        )
    except OSError as error:
        return fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    return 0


def run() -> None:
    """Run as a process. Collecting garbage while importing, and tidying the heap at exit, cost more than a small job."""
    gc.set_threshold(500_000, 50, 50)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Kernels have the cores, and idle BLAS threads spin.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a part-written file is removed.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
