"""The main window: its tabs and menus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QTabWidget

from cmr_desktop import __version__
from cmr_desktop.core.resources import resource
from cmr_desktop.ui.help_window import HelpWindow
from cmr_desktop.ui.tabs.cluster_map.tab import ClusterMapTab
from cmr_desktop.ui.tabs.data.tab import DataTab
from cmr_desktop.ui.theme import icon, use_scheme
from cmr_desktop.ui.widgets.parts import label
from cmr_desktop.ui.workspace import Workspace

TITLE = "CMR Desktop"
_ANNOUNCEMENT_MS = 8000
_SCHEMES = {
    "As the &system": Qt.ColorScheme.Unknown,
    "&Light": Qt.ColorScheme.Light,
    "&Dark": Qt.ColorScheme.Dark,
}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(resource("icons", "application.svg"))))
        self.workspace = Workspace(self)
        self.data_tab = DataTab(self.workspace)
        self.map_tab = ClusterMapTab(self.workspace)
        self.help: HelpWindow | None = None
        self.tabs = QTabWidget()
        self.tabs.addTab(self.data_tab, icon("table"), "Data")
        self.tabs.addTab(self.map_tab, icon("map"), "Cluster map")
        self._help_pages = ("data.md", "cluster-map.md")
        self.setCentralWidget(self.tabs)
        self._source = label(look="muted", wrap=False)
        self.statusBar().addPermanentWidget(self._source)
        self.statusBar().setSizeGripEnabled(False)
        self._add_menus()

        self.data_tab.map_requested.connect(self._make_map)
        self.map_tab.data_requested.connect(partial(self.tabs.setCurrentWidget, self.data_tab))
        self.workspace.announced.connect(
            lambda text: self.statusBar().showMessage(text, _ANNOUNCEMENT_MS)
        )
        self.workspace.changed.connect(self._follow_project)
        self._follow_project()
        self.resize(1366, 728)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.jobs.close()
        super().closeEvent(event)

    def _add_menus(self) -> None:
        keys = QKeySequence.StandardKey
        file, edit, view, guide = map(self.menuBar().addMenu, ("&File", "&Edit", "&View", "&Help"))
        _add(
            file,
            "&Open an extract…",
            partial(self._on_data_tab, self.data_tab.choose_files),
            keys.Open,
        )
        _add(file, "Open the synthetic &demo", partial(self._on_data_tab, self.data_tab.open_demo))
        file.addSeparator()
        _add(file, "E&xit", self.close, "Ctrl+Q")
        self.undo_action = _add(edit, "&Undo", self.workspace.undo, keys.Undo)
        self.redo_action = _add(edit, "&Redo", self.workspace.redo, keys.Redo)
        for at in range(self.tabs.count()):
            _add(
                view,
                self.tabs.tabText(at),
                partial(self.tabs.setCurrentIndex, at),
                f"Ctrl+{at + 1}",
            )
        view.addSeparator()
        schemes = QActionGroup(self)
        for text, scheme in _SCHEMES.items():
            action = schemes.addAction(_add(view, text, partial(use_scheme, scheme)))
            action.setCheckable(True)
            action.setChecked(scheme is Qt.ColorScheme.Unknown)
        _add(
            guide,
            "&Help for this tab",
            lambda: self._show_help(self._help_pages[self.tabs.currentIndex()]),
            "F1",
        )
        _add(guide, "&Tutorial", partial(self._show_help, "tutorial.md"))
        _add(guide, "&About", self._about)

    def _on_data_tab(self, action: Callable[[], None]) -> None:
        self.tabs.setCurrentWidget(self.data_tab)
        action()

    def _make_map(self) -> None:
        self.tabs.setCurrentWidget(self.map_tab)
        self.map_tab.ensure_map()

    def _follow_project(self) -> None:
        extract, history = self.workspace.project.extract, self.workspace.history
        self.setWindowTitle(f"{extract.name} – {TITLE}" if extract else TITLE)
        self._source.setText(
            "Synthetic data: no real patients " if extract and extract.synthetic else ""
        )
        for action, verb, step in (
            (self.undo_action, "&Undo", history.next_undo),
            (self.redo_action, "&Redo", history.next_redo),
        ):
            action.setEnabled(step is not None)
            action.setText(f"{verb}: {step[:80].replace('&', '&&')}" if step else verb)

    def _show_help(self, page: str) -> None:
        self.help = self.help or HelpWindow(self)
        self.help.show_page(page)

    def _about(self) -> None:
        QMessageBox.about(
            self,
            f"About {TITLE}",
            f"{TITLE} {__version__}\n\nFor retrospective analysis, audit and research. It is not "
            "a medical device, and it opens no network connection.\n\n"
            f"The 3D map is drawn {self.map_tab.scatter.view.renderer.name}.",
        )


def _add(
    menu: QMenu, text: str, slot: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    action.triggered.connect(lambda: slot())
    return action
