"""`cmr-desktop`: open the window."""

import argparse
import gc
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QDeadlineTimer, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox

from cmr_desktop.ui.error_log import log_error, log_path
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.preferences import Preferences
from cmr_desktop.ui.theme import use_scheme
from cmr_desktop.ui.widgets.questions import tell
from cmr_desktop.ui.window import TITLE, MainWindow

# The window's thread waits this long for a busy worker each time that Qt calls into Python.
_SWITCH_SECONDS = 0.0005
_EXPOSURE_MS = 300
_BETWEEN_TABS_MS = 60
_COLLECTION_MS = 1000


def main() -> int:
    parser = argparse.ArgumentParser(prog="cmr-desktop", description=f"Open {TITLE}.")
    parser.add_argument(
        "files", metavar="FILE", type=Path, nargs="*", help="an extract or a project"
    )
    files = parser.parse_args().files
    application = QApplication(sys.argv[:1])
    application.setApplicationName(TITLE)
    window = start(application)
    sys.excepthook = report_unexpected
    if files:
        window.data_tab.open_paths(files)
    return application.exec()


def start(application: QApplication) -> MainWindow:
    # Collecting garbage in a worker can destroy a Qt object there, and crash. So a timer does it.
    gc.disable()
    sys.setswitchinterval(_SWITCH_SECONDS)
    application.setStyle("Fusion")
    use_scheme(Preferences().scheme)
    window = MainWindow(_appear)
    gc.freeze()  # spares each collection a walk through every imported library
    collector = QTimer(window, interval=_COLLECTION_MS)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    QTimer.singleShot(_BETWEEN_TABS_MS, window, lambda: _prepare(window))
    return window


def _appear(window: QMainWindow) -> None:
    room = window.screen().availableSize()
    if room.width() <= window.width() or room.height() <= window.height():
        window.resize(room)
        window.showMaximized()
    else:
        window.show()
    patience = QDeadlineTimer(_EXPOSURE_MS)  # a window that starts minimised is never exposed
    while not (window.windowHandle().isExposed() or patience.hasExpired()):
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


def _prepare(window: MainWindow) -> None:
    """Build the other tabs one at a time, so that the window answers meanwhile."""
    if window.tabs.build_next():
        QTimer.singleShot(_BETWEEN_TABS_MS, window, lambda: _prepare(window))
    elif window.isVisible():
        from cmr_desktop.workflows.mapping import preload

        window.workspace.jobs.start_long(Job(lambda _: preload(), lambda _: gc.freeze()))


def _collect_garbage() -> None:
    """The oldest generation that is due, by Python's own rule."""
    pairs = enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True))
    if due := [generation for generation, (count, limit) in pairs if count > limit]:
        gc.collect(due[-1])


def report_unexpected(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """One dialog, and an entry in the log."""
    log_error(error)
    window = next((w for w in QApplication.topLevelWidgets() if isinstance(w, MainWindow)), None)
    if window and not window.findChild(QMessageBox, "unexpected"):
        cause = (
            "There was not enough memory"
            if isinstance(error, MemoryError)
            else "Something went wrong"
        )
        text = (
            f"{cause}, and the last step was not completed. Your work is unchanged.\n\n"
            f"The details, which hold no patient data, are in {log_path()}"
        )
        tell(window, TITLE, text).setObjectName("unexpected")
