"""Running a task for each partition, and adding their results up in a tree."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from wordodds.cluster.connection import LOCAL, connected
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.memory import budget_of, memory_budget
from wordodds.runtime.notes import logger, note, plural, progress, warn
from wordodds.runtime.threads import single_threaded

_MOST_WARNINGS = 10
_task = threading.local()


@dataclass(frozen=True)
class _Job:
    """What every task needs. As a task's result it reaches each worker once, and survives their deaths."""

    work: Callable[[int, Any], Any]
    add: Callable[[Any, Any], Any]
    budget: int


@dataclass(frozen=True)
class _Done:
    value: Any
    warnings: list[str]


def added_up(
    cluster: Any, parts: list[Any], work: Callable[[int, Any], Any], add: Callable[[Any, Any], Any]
) -> Any:
    """The sum of `work(number, part)`, added in pairs in an order that does not depend on timing.

    A task may run twice, so `add` must leave its arguments as they are.
    """
    with connected(cluster, len(parts)) as client:
        import cloudpickle
        import dask
        from distributed import KilledWorker, as_completed
        from distributed.comm import CommClosedError

        threads = sum(client.nthreads().values())
        if len(parts) < threads:
            note(f"The data has {plural(len(parts), 'partition')}. Split it to use all {threads} threads.")
        # As bytes, the model is neither searched by Dask nor unpacked by the scheduler.
        packed = cloudpickle.dumps(_Job(work, add, memory_budget() // (threads if cluster == LOCAL else 1)))
        job = dask.delayed(cloudpickle.loads, pure=False)(packed)
        tasks = [dask.delayed(_work, pure=False)(job, number, part) for number, part in enumerate(parts)]
        # Holding a future of a table would keep the table in memory.
        ticks = [dask.delayed(bool, pure=False)(task) for task in tasks]
        while len(tasks) > 1:  # In one graph, Dask adds tables as they come, and so holds few at a time.
            pairs = (tasks[first : first + 2] for first in range(0, len(tasks), 2))
            tasks = [dask.delayed(_add, pure=False)(job, *pair) if pair[1:] else pair[0] for pair in pairs]
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            total, *ticks = client.compute([*tasks, *ticks], optimize_graph=False)
        try:
            with progress("On the cluster", len(parts)) as advance:
                for tick in as_completed(ticks, loop=client.loop):
                    tick.result()
                    tick.release()
                    advance(1)
                done = total.result()
        except KilledWorker:
            raise WordoddsError(
                "Workers kept dying on the same task. Give them more memory, or use smaller files."
            ) from None
        except (CancelledError, CommClosedError):
            raise WordoddsError(
                "Every local worker died. Give a smaller budget with --memory, or fewer --threads."
                if cluster == LOCAL
                else "The job was cancelled, or the scheduler has gone. See the scheduler's log."
            ) from None
        finally:
            for future in (total, *ticks):
                future.release()
    for message in done.warnings[:_MOST_WARNINGS]:
        warn(message)
    if len(done.warnings) > _MOST_WARNINGS:
        warn(f"The workers gave {plural(len(done.warnings) - _MOST_WARNINGS, 'more warning')}.")
    return done.value


def _work(job: _Job, number: int, part: Any) -> _Done:
    with _as_task(job) as warnings:
        return _Done(job.work(number, part), warnings)


def _add(job: _Job, one: _Done, two: _Done) -> _Done:
    with _as_task(job) as warnings:
        value = job.add(one.value, two.value)
    return _Done(value, list(dict.fromkeys(one.warnings + two.warnings + warnings)))


@contextmanager
def _as_task(job: _Job) -> Iterator[list[str]]:
    """Keep to one thread and its share of the worker's memory, and gather warnings for the caller."""
    from distributed import get_worker

    worker = get_worker()
    room = worker.memory_manager.memory_limit
    share = (room // 2 if room else memory_budget()) // worker.state.nthreads
    logger.addFilter(_gather)
    _task.warnings = []
    try:
        with single_threaded(), budget_of(min(job.budget, share)):
            yield _task.warnings
    finally:
        del _task.warnings


def _gather(record: logging.LogRecord) -> bool:
    if hasattr(_task, "warnings") and record.levelno >= logging.WARNING:
        _task.warnings.append(record.getMessage())
    return not hasattr(_task, "warnings")
