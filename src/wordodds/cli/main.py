"""The entry point: parse, run one command, and turn whatever ends it into an exit status."""

import gc
import os
import sys
from importlib import import_module

from wordodds.cli.parser import parse
from wordodds.cli.stopping import STOPPED, leave, stopped, watch_signals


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
        return stopped()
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
    """Run as a process."""
    gc.set_threshold(500_000, 50, 50)  # Collecting garbage while importing costs more than a small job.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Kernels have the cores, and idle BLAS threads spin.
    # Arrow's allocator reserves a gigabyte at a time, which counts against a limit such as `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    watch_signals()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        status = STOPPED
    leave(status)
