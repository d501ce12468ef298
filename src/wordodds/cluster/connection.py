"""Reaching a Dask scheduler, or starting one, and making sure that it can run this wordodds."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from wordodds import __version__
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.notes import note
from wordodds.runtime.threads import thread_count

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _WAIT_SECONDS = 10, 120


@contextmanager
def connected(cluster: Any, partitions: int) -> Iterator[Any]:
    """A client for a `Client`, a Dask cluster object, a scheduler's address, or "local"."""
    try:
        from distributed import Client
    except ImportError:
        raise WordoddsError(
            "Clusters need Dask. Install the extra: in a clone of wordodds, pip install '.[dask]'."
        ) from None
    if isinstance(cluster, Client):
        yield _checked(cluster)
    elif cluster == LOCAL:
        with _local(min(thread_count(), partitions)) as client:
            yield client
    elif isinstance(cluster, str) or hasattr(cluster, "scheduler_address"):
        with _client(cluster) as client:
            yield _checked(client)
    else:
        raise WrongTypeError(
            f'cluster must be a Dask Client, a scheduler\'s address or "local", not {type(cluster).__name__}.'
        )


@contextmanager
def _local(count: int) -> Iterator[Any]:
    """A scheduler here, and single-thread worker processes. Every port is a free one on loopback.

    Dask's own way to start workers runs the caller's script again in each, lets them hear the terminal's Ctrl-C,
    and waits for their tasks at the end.
    """
    from distributed import LocalCluster

    scheduler = {"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    with ExitStack() as stack:
        cluster = stack.enter_context(
            LocalCluster(
                n_workers=0,
                host=_LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs=scheduler,
                silence_logs=logging.CRITICAL,
            )
        )
        client, workers = stack.enter_context(_client(cluster)), []
        scratch = stack.enter_context(TemporaryDirectory(prefix="wordodds-", ignore_cleanup_errors=True))
        for _ in range(count):
            workers.append(stack.enter_context(_worker(cluster.scheduler_address, scratch)))
            stack.callback(workers[-1].kill)
        while len(client.nthreads()) < count:
            if any(worker.poll() is not None for worker in workers):
                raise WordoddsError("A local worker did not start. Try `dask worker --help` to see why.")
            time.sleep(0.02)
        ending = threading.Event()
        stack.callback(ending.set)

        def watch() -> None:  # With no worker left, the tasks would wait for ever.
            for worker in workers:
                worker.wait()
            if not ending.is_set():
                client.close()

        threading.Thread(target=watch, daemon=True).start()
        yield client


def _worker(address: str, scratch: str) -> subprocess.Popen[bytes]:
    """It ends by itself if the scheduler goes. The memory budget bounds its tasks."""
    options = f"--nthreads 1 --no-nanny --memory-limit 0 --death-timeout {_CONNECT_SECONDS} --no-dashboard"
    options += f" --host {_LOOPBACK} --dashboard-address {_LOOPBACK}:0"
    return subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            "dask",
            "worker",
            address,
            "--local-directory",
            scratch,
            *options.split(),
        ],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


@contextmanager
def _client(cluster: Any) -> Iterator[Any]:
    from distributed import Client
    from distributed.utils import silence_logging_cmgr

    # Dask logs a traceback for each failure that is also raised, and that gets a message of its own here.
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WordoddsError(
                f"No Dask scheduler answers at {cluster} ({error}). Give an address such as tcp://host:8786, "
                "or local to start workers here."
            ) from None
        with client:
            yield client


def _checked(client: Any) -> Any:
    if not client.nthreads():
        note("Waiting for a worker to join the scheduler.")
        try:
            client.wait_for_workers(1, _WAIT_SECONDS)
        except TimeoutError:
            raise WordoddsError(
                f"The scheduler has no workers. Start some with `dask worker {client.scheduler.address}`."
            ) from None
    versions = client.run(resolve_name, "wordodds:__version__", on_error="return")
    try:
        versions["the scheduler"] = client.run_on_scheduler(resolve_name, "wordodds:__version__")
    except ImportError as error:
        versions["the scheduler"] = error
    for name, found in versions.items():  # Any other error is from a worker that has just gone.
        if isinstance(found, str | ImportError) and found != __version__:
            raise WordoddsError(
                f"This is wordodds {__version__}, but {name} has {found if isinstance(found, str) else 'none'}. "
                "Install the same version for the scheduler and every worker."
            )
    return client
