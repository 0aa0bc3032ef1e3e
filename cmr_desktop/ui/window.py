"""The main window: its tabs and menus."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QAction, QCloseEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QTabWidget

from cmr_desktop.core.resources import resource
from cmr_desktop.ui.tabs.data.tab import DataTab
from cmr_desktop.ui.theme import icon
from cmr_desktop.ui.workspace import Workspace

TITLE = "CMR Desktop"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = Workspace(self)
        self.data_tab = DataTab(self.workspace)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.data_tab, icon("table"), "Data")
        self.setCentralWidget(self.tabs)
        self.resize(1366, 728)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.jobs.close()
        super().closeEvent(event)
