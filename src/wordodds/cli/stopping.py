"""Ending the process: promptly after Ctrl-C, whatever it is doing, and with no part-written file left."""

import atexit
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

STOPPED = 130
_GRACE = 0.5  # Seconds that the main thread has to stop by itself.
_SHOW_CURSOR = b"\x1b[?25h"  # A progress bar hides it.
_said = threading.Event()


def watch_signals() -> None:
    """Python raises `KeyboardInterrupt` only between steps of the main thread, and the compiler's callbacks
    swallow it. So a second thread hears of the signal too, and ends the process if the first has not."""
    for name in ("SIGTERM", "SIGHUP"):
        # A signal that is ignored, as under nohup, stays so.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told, warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(heard,), name="wordodds-signals", daemon=True).start()


def stopped() -> int:
    """Say so, and give the exit status."""
    _said.set()
    print("Stopped.", file=sys.stderr)
    return STOPPED


def leave(status: int) -> NoReturn:
    """Exit without tidying the heap, which costs more than a small job, or waiting for other threads."""
    with suppress(KeyboardInterrupt):
        _tidy()
        if status != STOPPED:  # Flushing waits for a reader that may never come.
            with suppress(OSError):
                sys.stdout.flush()
    os._exit(status)


def _watch(heard: int) -> None:
    stops = {getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")}
    while os.read(heard, 1)[0] not in stops:
        pass
    time.sleep(_GRACE)
    threading.Timer(_GRACE, os._exit, [STOPPED]).start()  # Tidying may be what the main thread is stuck in.
    _tidy()
    with suppress(OSError):
        os.write(2, _SHOW_CURSOR * os.isatty(2) + b"Stopped.\n" * (not _said.is_set()))
    os._exit(STOPPED)


def _tidy() -> None:
    if files := sys.modules.get("wordodds.runtime.files"):  # Importing it would slow `--help`.
        files.remove_unfinished()
    atexit._run_exitfuncs()
