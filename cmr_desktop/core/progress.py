"""How a job reports progress and learns that it has been cancelled."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Event
from typing import TypeVar

from cmr_desktop.core.errors import Cancelled

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    """A job's handle. `Progress()` tells nobody and is never cancelled."""

    on_report: Callable[[float, str], None] | None = None
    on_partial: Callable[[object], None] | None = None
    cancelled: Event = field(default_factory=Event)
    start: float = 0.0
    end: float = 1.0

    def check(self) -> None:
        """Raise `Cancelled` if asked to stop. Jobs call this, or `report`, every 0.1 s or so."""
        if self.cancelled.is_set():
            raise Cancelled

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """With a check before each."""
        for item in items:
            self.check()
            yield item

    def report(self, fraction: float, message: str) -> None:
        self.check()
        if self.on_report:
            self.on_report(self._overall(fraction), message)

    def partial(self, make: Callable[[], object]) -> None:
        """Offer an unfinished result, which is only made if somebody is watching."""
        if self.on_partial:
            self.on_partial(make())

    def part(self, start: float, end: float) -> "Progress":
        """The handle for a step that takes this stretch of the job."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


class Stopwatch:
    """Seconds spent in each named stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - began
