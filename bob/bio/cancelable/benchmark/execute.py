"""Running graphs on this machine's cores or on a Dask client."""

from collections.abc import Callable, Sequence
from typing import Any

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed

from ..compute import one_thread_each, thread_count
from .job import Outcome


def execute(
    graphs: Sequence[Delayed], client: Any, finished: Callable[[int, Outcome], None]
) -> None:
    """Call ``finished`` in this thread with each graph's number and result, as soon as it has one.

    ``client`` is a distributed client, the name of one of Dask's schedulers, or None for threads.
    """
    numbers = {graph.key: number for number, graph in enumerate(graphs)}

    def after_task(key: Any, result: Any, *_: Any) -> None:
        if key in numbers:
            finished(numbers[key], result)

    if client is None or isinstance(client, str):
        settings = {"scheduler": client or "threads", "num_workers": thread_count()}
        with one_thread_each(), Callback(posttask=after_task):
            dask.compute(*graphs, optimize_graph=False, **settings)
        return
    from distributed import KilledWorker, as_completed

    futures = client.compute(list(graphs), optimize_graph=False)
    for future in as_completed(futures, loop=client.loop):
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome(error="its workers kept dying; give them more memory or time")
        finished(numbers[future.key], outcome)
