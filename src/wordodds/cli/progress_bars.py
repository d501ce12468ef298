"""A bar for each task in hand, shown only when the work has taken a while."""

import sys
import threading
from dataclasses import dataclass
from typing import Any

PATIENCE = 0.7  # Seconds. A timer starts the bars, since a long kernel sends no word until it is done.
_MOST_BARS = 2


@dataclass
class _Task:
    total: float | None
    done: float = 0


class ProgressBars:
    def __init__(self) -> None:
        self._tasks: dict[str, _Task] = {}
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._display: Any = None

    def advance(self, name: str, total: float | None, amount: float | None) -> None:
        """An amount of `None` ends a task."""
        with self._lock:
            task = self._tasks.get(name)
            if task is None and amount is not None:
                self._tasks[name] = _Task(total, amount)
            elif task is not None:
                task.done += amount or 0
                if amount is None:
                    del self._tasks[name]
            if not self._tasks:
                self.hide()
            elif self._timer is None:
                self._timer = threading.Timer(PATIENCE, self._show)
                self._timer.daemon = True
                self._timer.start()

    def hide(self) -> None:
        with self._lock:
            if self._timer is not None:
                self._timer.cancel()
            if self._display is not None:
                self._display.stop()
            self._timer = self._display = None

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            if self._timer is threading.current_thread():
                console = Console(file=sys.stderr, soft_wrap=True)
                self._display = Live(
                    console=console, get_renderable=self._drawn, transient=True, redirect_stdout=False
                )
                self._display.start(refresh=True)

    def _drawn(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        grid = Table.grid(padding=(0, 1))
        for name, task in list(self._tasks.items())[:_MOST_BARS]:
            share = min(task.done / task.total, 1) if task.total and task.total > 1 else None
            bar = ProgressBar(None if share is None else 1, share or 0, 30)
            grid.add_row(name, bar, "" if share is None else f"{share:.0%}")
        return grid
