"""Reaching a Dask scheduler, or starting one, and making sure that it can run this wordodds."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from wordodds import __version__
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.notes import note
from wordodds.runtime.threads import thread_count

LOCAL = "local"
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
        with _local(min(thread_count(), partitions)) as own, _client(own) as client:
            yield client
    elif isinstance(cluster, str) or hasattr(cluster, "scheduler_address"):
        with _client(cluster) as client:
            yield _checked(client)
    else:
        raise WrongTypeError(
            f'cluster must be a Dask Client, a scheduler\'s address or "local", not {type(cluster).__name__}.'
        )


@contextmanager
def _local(workers: int) -> Iterator[Any]:
    """Single-thread worker processes. Every port is a free one on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        memory_limit=0,  # The memory budget bounds the tasks.
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        try:
            yield cluster
        except BaseException:
            for nanny in cluster.workers.values():  # Closing would wait for the tasks that are running.
                nanny.status = type(nanny.status).closing_gracefully
                if nanny.is_alive():
                    nanny.process.process.kill()
            raise


def _client(cluster: Any) -> Any:
    from distributed import Client

    try:
        return Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WordoddsError(
            f"No Dask scheduler answers at {cluster} ({error}). Give an address such as tcp://host:8786, "
            "or local to start workers here."
        ) from None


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
