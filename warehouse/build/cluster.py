"""A connection to a Dask cluster, which is an optional extra."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from warehouse.errors import SectorwiseError

if TYPE_CHECKING:
    from distributed import Client

CONNECT_TIMEOUT_S = 10


@contextmanager
def open_cluster(scheduler: str | None, worker_count: int | None) -> Iterator[Client | None]:
    """Yield a client of `scheduler`, or of a local cluster of `worker_count` processes.

    With neither, yield None. Within the block, joblib's `Parallel` also runs on the cluster.
    """
    if scheduler is None and worker_count is None:
        yield None
        return
    if scheduler is not None and worker_count is not None:
        raise SectorwiseError("Give either --scheduler or --workers.")
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise SectorwiseError(
            "Dask is not installed; install Sectorwise with its `dask` extra."
        ) from error
    import joblib

    with ExitStack() as stack:
        # A day's data is part of its task, so that the task can be retried if a worker dies.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )
        address = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=worker_count,
                threads_per_worker=1,
                memory_limit=0,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.ERROR,
            )
        )
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_TIMEOUT_S))
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S * 6)
        except (OSError, ValueError, TimeoutError) as error:
            raise SectorwiseError(
                f"No Dask scheduler with workers answers at {scheduler}: {error}"
            ) from error
        stack.enter_context(joblib.parallel_config("dask", n_jobs=-1))
        yield client
