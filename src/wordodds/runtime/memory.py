"""The memory budget: how much a job may plan to use. It never depends on how much happens to be free."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from wordodds.runtime.errors import WordoddsError

LEAST_BUDGET = 10_000_000
_UNITS = {
    "": 1,
    "k": 10**3,
    "m": 10**6,
    "g": 10**9,
    "t": 10**12,
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
    "ti": 2**40,
}

_chosen: int | None = None
_local = threading.local()


def set_memory(size: int | str | None) -> None:
    """Set the budget, in bytes or as `"2GB"`. `None` means half of the machine's or the container's memory."""
    global _chosen
    wanted = None if size is None else parse_size("memory", size)
    if wanted is not None and wanted < LEAST_BUDGET:
        raise WordoddsError(
            f"memory must be at least {format_size(LEAST_BUDGET)}, not {size}. Give a unit, as in 2GB."
        )
    _chosen = wanted


@contextmanager
def budget_of(size: int) -> Iterator[None]:
    """Give this thread's work a budget of its own, as when a cluster's worker runs several tasks at once."""
    before, _local.budget = getattr(_local, "budget", None), size
    try:
        yield
    finally:
        _local.budget = before


def memory_budget() -> int:
    return getattr(_local, "budget", None) or _chosen or _total() // 2


def parse_size(name: str, size: object) -> int:
    """Bytes, from a number or from text such as `2MB` (millions) or `2MiB`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *((?:[kmgt]i?)?)b?", str(size).strip().lower())
    if not match:
        raise WordoddsError(f"{name} must be a size such as 500KB, 2MB or 4GB, not {size!r}.")
    return int(float(match[1]) * _UNITS[match[2]])


def format_size(size: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


@cache
def _total() -> int:
    if not hasattr(os, "sysconf"):
        return 8 * 10**9
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    groups = [Path("/")]
    with suppress(OSError):
        groups += [Path(line.split(":", 2)[2]) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for group in {folder for path in groups for folder in (path, *path.parents)}:
        for file in (
            f"/sys/fs/cgroup{group}/memory.max",
            f"/sys/fs/cgroup/memory{group}/memory.limit_in_bytes",
        ):
            with suppress(OSError, ValueError):
                limits.append(int(Path(file).read_text()))
    return min(limit for limit in limits if limit > 0)
