"""The Data tab."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QProgressBar, QStackedWidget, QWidget

from cmr_desktop.records.extract import Extract
from cmr_desktop.ui.tabs.data.editor import Editor
from cmr_desktop.ui.tabs.data.extract_screen import ExtractScreen
from cmr_desktop.ui.tabs.data.fields import FILE_TYPES
from cmr_desktop.ui.tabs.data.opening_screen import OpeningScreen
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.parts import GAP, button, card, label, row, stack
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows import opening

_PROGRESS_DELAY_MS = 200  # a job shorter than this would only make the bar flicker


class DataTab(QWidget):
    map_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(acceptDrops=True)
        self._workspace = workspace
        self._shown: Extract | None = None
        self.editor = Editor(workspace, self)
        self.banner = Banner()
        self.opening_screen = OpeningScreen(self.choose_files, self.open_demo)
        self.extract_screen = ExtractScreen(
            self.editor, self.choose_files, self._offer_demo, self.map_requested.emit
        )
        self.screens = QStackedWidget()
        self.opening_screen.back_button.clicked.connect(self._show_screen)
        self.screens.addWidget(self.opening_screen)
        self.screens.addWidget(self.extract_screen)

        self.stage = label(wrap=False)
        self.stage.setMinimumWidth(190)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.cancel_button = button("Cancel", self.editor.cancel, "stop")
        self.progress = card(row(self.stage, self.bar, self.cancel_button), 6)
        self._delay = QTimer(self, singleShot=True, interval=_PROGRESS_DELAY_MS)
        self._delay.timeout.connect(self.progress.show)
        layout = stack(self.banner, self.screens, self.progress)
        layout.setStretch(1, 1)
        layout.setContentsMargins(GAP, GAP, GAP, 0)
        self.setLayout(layout)
        self.progress.hide()

        self.editor.started.connect(self._on_start)
        self.editor.progressed.connect(self._on_progress)
        self.editor.ended.connect(self._delay.stop)
        self.editor.ended.connect(self.progress.hide)
        self.editor.failed.connect(self._on_failure)
        workspace.changed.connect(self._follow_project)
        self._show_screen()
        self._follow_project()

    def choose_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Open an extract", "", FILE_TYPES)
        if names:
            self.open_paths([Path(name) for name in names])

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.editor.open(lambda progress: opening.open_files(paths, progress=progress))

    def open_demo(self) -> None:
        rows, patients = self.opening_screen.rows.value(), self.opening_screen.patients.isChecked()
        self.editor.open(lambda progress: opening.open_demo(rows, patients, progress))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Always a copy: to accept a move would have the file manager delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.open_paths(_dropped_paths(event))

    def _on_start(self) -> None:
        self.banner.clear()
        self._on_progress(0, "Starting")
        self._delay.start()

    def _on_progress(self, fraction: float, message: str) -> None:
        self.stage.setText(f"{message}…")
        self.bar.setValue(round(1000 * fraction))

    def _on_failure(self, message: str) -> None:
        self.banner.say(message, "problem", ("Dismiss", self.banner.clear))

    def _follow_project(self) -> None:
        extract = self._workspace.project.extract
        if extract is self._shown:
            return
        self._shown = extract
        if extract:
            self.extract_screen.show_extract(extract)
        self._show_screen()

    def _offer_demo(self) -> None:
        self.screens.setCurrentWidget(self.opening_screen)
        self.opening_screen.options_button.setChecked(True)
        self.opening_screen.demo_button.setFocus()

    def _show_screen(self) -> None:
        is_open = self._shown is not None
        arriving = is_open and self.screens.currentWidget() is self.opening_screen
        self.opening_screen.back_button.setVisible(is_open)
        self.screens.setCurrentWidget(self.extract_screen if is_open else self.opening_screen)
        if arriving and self.isVisible():
            self.extract_screen.map_button.setFocus()


def _dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
