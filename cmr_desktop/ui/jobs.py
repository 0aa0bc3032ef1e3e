"""Running work off the window's thread."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event, current_thread, main_thread
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from cmr_desktop.core.errors import Cancelled, InputError
from cmr_desktop.core.progress import Progress

UPDATE_INTERVAL_MS = 50
_TURN_SECONDS, _SECONDS_BETWEEN_TURNS = 0.00005, 0.002
_SECONDS_HELD = 0.02
_PULSE_MS = 10
# Seconds since the last pulse. After longer, the window's thread may be waiting for this worker.
_BUSY_FROM, _BUSY_UNTIL = 0.02, 0.15


def _nothing(*_: object) -> None:
    pass


class _Courteous(Event):
    """Asking whether a job is cancelled also lets the window's thread have a turn, now and then.

    Python forces a turn only on a thread that holds on. One that makes many tiny numpy calls lets
    go and takes hold again so often that it is never forced, and the window would starve.
    While the window is busy drawing, which takes Python's lock hundreds of times, workers wait.
    """

    _next_turn = _pulse = 0.0

    @classmethod
    def note_pulse(cls) -> None:
        cls._pulse = time.perf_counter()

    def is_set(self) -> bool:
        if time.perf_counter() > self._next_turn and current_thread() is not main_thread():
            time.sleep(_TURN_SECONDS)
            while _BUSY_FROM < time.perf_counter() - self._pulse < _BUSY_UNTIL:
                time.sleep(_SECONDS_BETWEEN_TURNS)
            self._next_turn = time.perf_counter() + _SECONDS_BETWEEN_TURNS
        return super().is_set()


class _Patient(_Courteous):
    """A worker that asks is also held up until the way is clear, or it is cancelled."""

    def __init__(self, is_clear: Event) -> None:
        super().__init__()
        self._is_clear = is_clear

    def is_set(self) -> bool:
        if current_thread() is not main_thread():
            while not (self._is_clear.wait(_SECONDS_HELD) or Event.is_set(self)):
                pass
        return super().is_set()


@dataclass(eq=False)
class Job:
    """`work` runs in a worker; the other callables run on the window's thread.

    A cancelled job never delivers a result. `on_end` is called last, whatever happened.
    """

    work: Callable[[Progress], Any]
    on_done: Callable[[Any], None] = _nothing
    on_problem: Callable[[str], None] = _nothing
    on_progress: Callable[[float, str], None] = _nothing
    on_partial: Callable[[Any], None] = _nothing
    on_end: Callable[[], None] = _nothing
    cancelled: Event = field(default_factory=_Courteous)

    def cancel(self) -> None:
        self.cancelled.set()


class JobRunner(QObject):
    """One thread for long analyses, in order, and one for short jobs, where the latest wins.

    A third is for work that nobody asked for. It gives way to the others, unless it is awaited.
    """

    _ended = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._long = ThreadPoolExecutor(1, "long-jobs")
        self._short = ThreadPoolExecutor(1, "short-jobs")
        self._background = ThreadPoolExecutor(1, "background-jobs")
        self._unasked: Job | None = None
        self._is_clear, self._is_awaited = Event(), False
        self._is_closed = False
        self._latest: dict[object, Job] = {}
        self._queued: set[Job] = set()  # on the long thread
        # Each running job's newest undelivered update of each sort: older ones are dropped.
        self._updates: dict[Job, dict[str, tuple[Any, ...]]] = {}
        self._timer = QTimer(self, interval=UPDATE_INTERVAL_MS)
        self._timer.timeout.connect(self._deliver_updates)
        self._pulse = QTimer(self, interval=_PULSE_MS, timerType=Qt.TimerType.PreciseTimer)
        self._pulse.timeout.connect(_Courteous.note_pulse)
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._updates

    def start_long(self, job: Job) -> Job:
        if any(not other.cancelled.is_set() for other in self._queued):
            self._updates[job] = {"on_progress": (0.0, "Waiting for other work to end")}
        self._queued.add(job)
        return self._start(self._long, job)

    def start_short(self, purpose: object, job: Job) -> Job:
        """Start a job, cancelling any earlier one that has the same purpose."""
        self.cancel_short(purpose)
        self._latest[purpose] = job
        return self._start(self._short, job)

    def start_background(self, job: Job | None) -> None:
        """In place of any earlier one."""
        if self._unasked:
            self._unasked.cancel()
        self._unasked = job
        if job:
            job.cancelled = _Patient(self._is_clear)
            self._start(self._background, job)

    def await_background(self, is_awaited: bool) -> None:
        self._is_awaited = is_awaited
        self._give_way()

    def cancel_short(self, purpose: object) -> None:
        if earlier := self._latest.pop(purpose, None):
            earlier.cancel()

    def cancel_long(self) -> None:
        for job in self._queued:
            job.cancel()

    def cancel_all(self) -> None:
        for job in self._updates:
            job.cancel()

    def close(self) -> None:
        """Cancel everything and wait for the threads."""
        self._is_closed = True
        self._timer.stop()
        self._pulse.stop()
        self.cancel_all()
        self._updates.clear()
        self._long.shutdown()
        self._short.shutdown()
        self._background.shutdown()

    def _give_way(self) -> None:
        if self._is_awaited or all(isinstance(job.cancelled, _Patient) for job in self._updates):
            self._is_clear.set()
        else:
            self._is_clear.clear()

    def _start(self, thread: ThreadPoolExecutor, job: Job) -> Job:
        if self._is_closed:  # a timer may still fire while the program ends
            return job
        updates = self._updates.setdefault(job, {})
        self._give_way()
        progress = Progress(
            on_report=lambda *report: updates.update(on_progress=report),
            on_partial=lambda result: updates.update(on_partial=(result,)),
            cancelled=job.cancelled,
        )

        def work() -> Any:
            progress.check()
            return job.work(progress)

        thread.submit(work).add_done_callback(partial(self._ended.emit, job))
        self._timer.start()
        if not self._pulse.isActive():
            _Courteous.note_pulse()
            self._pulse.start()
        return job

    def _deliver_updates(self) -> None:
        for job, updates in list(self._updates.items()):
            for callback in list(updates):
                if not job.cancelled.is_set():
                    getattr(job, callback)(*updates.pop(callback))

    def _finish(self, job: Job, outcome: Future[Any]) -> None:
        if self._updates.pop(job, None) is None:
            return  # the window has closed
        self._queued.discard(job)
        self._unasked = None if job is self._unasked else self._unasked
        self._latest = {key: other for key, other in self._latest.items() if other is not job}
        if self.idle:
            self._timer.stop()
            self._pulse.stop()
        try:
            result = outcome.result()
            if not job.cancelled.is_set():
                job.on_done(result)
        except Cancelled:
            pass
        except InputError as error:
            if not job.cancelled.is_set():
                job.on_problem(str(error))
        finally:
            job.on_end()
            self._give_way()
