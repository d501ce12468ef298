"""Reaching a Dask scheduler, and adding results up in a tree."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.notes import progress
from wordodds.runtime.threads import thread_count

_WAIT_SECONDS = 60


@contextmanager
def connected(cluster: Any) -> Iterator[Any]:
    """A client for a `Client`, a scheduler's address, or "local": a single-thread worker process for each core."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise WordoddsError(
            "Clusters need Dask. Install the extra: in a clone of wordodds, pip install '.[dask]'."
        ) from None
    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, Client):
            if cluster == "local":
                settings = {
                    "host": "127.0.0.1",
                    "dashboard_address": None,
                    "silence_logs": logging.CRITICAL,
                    "memory_limit": 0,
                }
                scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
                cluster = stack.enter_context(
                    LocalCluster(
                        n_workers=thread_count(), threads_per_worker=1, scheduler_kwargs=scheduler, **settings
                    )
                )
            try:
                client = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))
                client.wait_for_workers(1, _WAIT_SECONDS)
            except (OSError, ValueError) as error:
                raise WordoddsError(f"No Dask scheduler with workers answers at {cluster}: {error}") from None
        client.forward_logging("wordodds", logging.WARNING)
        stack.callback(client.unforward_logging, "wordodds")
        yield client


def added_up(client: Any, parts: list[Any], add: Callable[[Any, Any], Any]) -> Any:
    """The sum of some futures, added in pairs on the workers, in an order that does not depend on timing."""
    from distributed import KilledWorker

    try:
        with progress("On the cluster", None):
            while len(parts) > 1:
                pairs = (parts[first : first + 2] for first in range(0, len(parts), 2))
                parts = [
                    client.submit(add, *pair, pure=False) if len(pair) == 2 else pair[0] for pair in pairs
                ]
            return parts[0].result()
    except KilledWorker as error:
        raise WordoddsError(
            f"Workers kept dying on one partition. Give them more memory, or use smaller files. ({error})"
        ) from None
