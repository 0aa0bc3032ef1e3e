"""What a tab is busy with."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from cmr_desktop.core.progress import Progress
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.workspace import Workspace

Work = Callable[[Progress], Any]
BUSY = "Wait for the work in hand to end, or cancel it."


class Activity(QObject):
    """One job at a time. Analyses wait their turn; an `is_short` job replaces the last."""

    started = Signal()
    progressed = Signal(float, str)
    formed = Signal(object)  # the result so far
    failed = Signal(str)
    ended = Signal()
    activity_changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject, is_short: bool = False) -> None:
        super().__init__(parent)
        self.workspace, self._is_short = workspace, is_short
        self.job: Job | None = None
        self.started.connect(self.activity_changed)
        self.ended.connect(self.activity_changed)

    @property
    def busy(self) -> str:
        """Why no other job can start."""
        return BUSY if self.job else ""

    def begin(self, work: Work, on_done: Callable[..., None]) -> None:
        if self.job and not self._is_short:
            return

        def end() -> None:
            if self.job is job:
                self.job = None
                self.ended.emit()

        job = Job(work, on_done, self.failed.emit, self.progressed.emit, self.formed.emit, end)
        jobs = self.workspace.jobs
        self.job = jobs.start_short(self, job) if self._is_short else jobs.start_long(job)
        self.started.emit()

    def abandon(self) -> None:
        if self.job:
            self.job.cancel()

    def cancel(self) -> None:
        """At the user's wish."""
        if self.job:
            self.abandon()
            self.workspace.announced.emit("Cancelled. Nothing has changed.")
