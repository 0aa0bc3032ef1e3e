"""The one place where thread counts are set."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

THREADS = min(os.cpu_count() or 1, 4)


@contextmanager
def thread_team(size: int = THREADS) -> Iterator[Callable[..., Iterable[Any]]]:
    """A `map` that runs on this many threads.

    Meanwhile each matrix product keeps to one thread: small ones are quicker so, their sums keep
    one order, and pools do not nest.
    """
    with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(size, "team") as pool:
        yield pool.map if size > 1 else map


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_openmp_thread(work: Callable[[], Any]) -> Any:
    """OpenMP's threads spin while they wait, which is many times slower on a busy computer."""
    with ThreadpoolController().limit(limits=1, user_api="openmp"):
        return work()
