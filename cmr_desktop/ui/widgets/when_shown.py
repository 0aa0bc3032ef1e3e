"""A short job whose only purpose is to fill a widget."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from cmr_desktop.ui.jobs import Job, JobRunner


class WhenShown(QObject):
    """The job waits until the widget is in view, so that it never delays one that is."""

    def __init__(self, jobs: JobRunner, widget: QWidget) -> None:
        super().__init__(widget)
        self._jobs, self._widget = jobs, widget
        self._waiting: Job | None = None
        widget.installEventFilter(self)

    def start(self, job: Job | None) -> None:
        """In place of any earlier one."""
        self._jobs.cancel_short(self)
        self._waiting = job
        if job and self._widget.isVisible():
            self._waiting = None
            self._jobs.start_short(self, job)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Show and self._waiting:
            self.start(self._waiting)
        return False
