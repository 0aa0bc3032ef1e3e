"""The one place where thread counts are set."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

THREADS = min(os.cpu_count() or 1, 4)


@contextmanager
def thread_team(size: int = THREADS) -> Iterator[Callable[..., Iterable[Any]]]:
    """A `map` that runs on this many threads.

    Meanwhile each matrix product keeps to one thread: small ones are quicker so, their sums keep
    one order, and pools do not nest.
    """
    with _ONE_ALGEBRA_THREAD, ThreadPoolExecutor(size, "team") as pool:
        yield pool.map if size > 1 else map


class _SharedLimit:
    """The limit is the whole process's, so it is lifted only when its last holder ends."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = Lock(), 0, ExitStack()

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.close()


_ONE_ALGEBRA_THREAD = _SharedLimit()


def one_openmp_thread(work: Callable[[], Any]) -> Any:
    """OpenMP's threads spin while they wait, which is many times slower on a busy computer."""
    with ThreadpoolController().limit(limits=1, user_api="openmp"):
        return work()
