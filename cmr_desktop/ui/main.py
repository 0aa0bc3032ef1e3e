"""`cmr-desktop`: open the window."""

import argparse
import gc
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from cmr_desktop import __version__
from cmr_desktop.core.errors import describe_safely
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.preferences import Preferences
from cmr_desktop.ui.theme import use_scheme
from cmr_desktop.ui.window import TITLE, MainWindow
from cmr_desktop.workflows.mapping import preload

# The window's thread waits this long for a busy worker each time that Qt calls into Python.
_SWITCH_SECONDS = 0.0005


def main() -> int:
    parser = argparse.ArgumentParser(prog="cmr-desktop", description=f"Open {TITLE}.")
    parser.add_argument(
        "files", metavar="FILE", type=Path, nargs="*", help="an extract or a project"
    )
    files = parser.parse_args().files
    application = QApplication(sys.argv[:1])
    application.setApplicationName(TITLE)
    sys.excepthook = report_unexpected
    window = start(application)
    if files:
        window.data_tab.open_paths(files)
    return application.exec()


def start(application: QApplication) -> MainWindow:
    sys.setswitchinterval(_SWITCH_SECONDS)
    application.setStyle("Fusion")
    use_scheme(Preferences().scheme)
    window = MainWindow()
    # Collecting garbage in a worker can destroy a Qt object there, and crash.
    GarbageCollector(interval=1.0).timer.setParent(window)
    room = window.screen().availableSize()
    if room.width() <= window.width() or room.height() <= window.height():
        window.resize(room)
        window.showMaximized()
    else:
        window.show()
    # Freezing spares each later collection a walk through every imported library.
    window.workspace.jobs.start_long(Job(lambda _: preload(), lambda _: gc.freeze()))
    return window


def report_unexpected(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """One dialog, and a local log that holds no values from the records."""
    log = user_log_path(TITLE, appauthor=False) / "errors.log"
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(
                f"{datetime.now():%Y-%m-%d %H:%M} {__version__}\n{describe_safely(error)}\n\n"
            )
    window = next((w for w in QApplication.topLevelWidgets() if isinstance(w, MainWindow)), None)
    if window and not window.findChild(QMessageBox, "unexpected"):
        cause = (
            "There was not enough memory"
            if isinstance(error, MemoryError)
            else "Something went wrong"
        )
        text = (
            f"{cause}, and the last step was not completed. Your work is unchanged.\n\n"
            f"The details, which hold no patient data, are in {log}"
        )
        box = QMessageBox(QMessageBox.Icon.Warning, TITLE, text, parent=window)
        box.setObjectName("unexpected")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
