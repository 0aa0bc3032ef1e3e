"""The main window: its tabs and menus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMessageBox, QTabWidget, QWidget

from cmr_desktop import __version__
from cmr_desktop.core.resources import resource
from cmr_desktop.ui.help_window import HelpWindow
from cmr_desktop.ui.preferences import Preferences
from cmr_desktop.ui.projects.files import ProjectFiles
from cmr_desktop.ui.projects.menu import add_project_actions
from cmr_desktop.ui.tabs.cluster_map.tab import ClusterMapTab
from cmr_desktop.ui.tabs.data.tab import DataTab
from cmr_desktop.ui.tabs.prediction.tab import PredictionTab
from cmr_desktop.ui.tabs.screening.tab import ScreeningTab
from cmr_desktop.ui.tabs.weekly.tab import WeeklyTab
from cmr_desktop.ui.theme import icon, use_scheme
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.parts import add_action, holder, label, stack
from cmr_desktop.ui.widgets.progress_strip import ProgressStrip
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows.screening import open_encounters_demo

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
        self.preferences = Preferences()
        self.files = ProjectFiles(self.workspace, self.preferences, self)
        self._may_close = False
        self.data_tab = DataTab(self.workspace)
        self.map_tab = ClusterMapTab(self.workspace)
        self.weekly_tab = WeeklyTab(self.workspace)
        self.prediction_tab = PredictionTab(self.workspace)
        self.screening_tab = ScreeningTab(self.workspace)
        self.help: HelpWindow | None = None
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Tabs")
        self._help_pages: list[str] = []
        self._add_tab(self.data_tab, "Data", "table", "data.md")
        self._add_tab(self.map_tab, "Cluster map", "map", "cluster-map.md")
        self._add_tab(self.weekly_tab, "Weekly update", "calendar", "weekly-update.md")
        self._add_tab(self.prediction_tab, "Prediction", "curve", "prediction.md")
        self._add_tab(self.screening_tab, "Asthma screening", "lungs", "asthma-screening.md")
        self.problem, self.progress = Banner(), ProgressStrip(self.files.cancel)
        self.setCentralWidget(holder(stack(self.problem, self.tabs, self.progress, gap=4)))
        self._source = label(look="muted", wrap=False)
        self.statusBar().addPermanentWidget(self._source)
        self.statusBar().setSizeGripEnabled(False)
        self._add_menus()

        self.data_tab.map_requested.connect(self._make_map)
        self.map_tab.data_requested.connect(partial(self.tabs.setCurrentWidget, self.data_tab))
        self.workspace.announced.connect(
            lambda text: self.statusBar().showMessage(text, _ANNOUNCEMENT_MS)
        )
        self.weekly_tab.map_requested.connect(partial(self.tabs.setCurrentWidget, self.map_tab))
        self.prediction_tab.data_requested.connect(
            partial(self.tabs.setCurrentWidget, self.data_tab)
        )
        self.data_tab.opening_screen.stays_button.clicked.connect(self._open_stays)
        self.screening_tab.data_requested.connect(
            partial(self.tabs.setCurrentWidget, self.data_tab)
        )
        self.screening_tab.demo_requested.connect(self._open_encounters)
        self.data_tab.opening_screen.encounters_button.clicked.connect(self._open_encounters)
        self.data_tab.project_requested.connect(self.files.open)
        self.data_tab.opening_screen.project_button.clicked.connect(self.files.choose_and_open)
        self.files.progressed.connect(self.progress.report)
        self.files.failed.connect(self._on_file_problem)
        self.files.opened.connect(self._show_latest_work)
        self.files.state_changed.connect(self._follow_project)
        self._follow_project()
        self.resize(1366, 728)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close and (self.files.is_modified or self.files.job):
            event.ignore()
            self.files.once_safe(self._close_now)
            return
        self.workspace.jobs.close()
        if self.files.home:
            self.files.home.discard_autosave()
        super().closeEvent(event)

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

    def _add_tab(self, tab: QWidget, title: str, icon_name: str, help_page: str) -> None:
        self.tabs.addTab(tab, icon(icon_name), title)
        self._help_pages.append(help_page)

    def _on_file_problem(self, message: str, can_save_elsewhere: bool) -> None:
        remedy = (
            ("Save as…", self.files.save_as)
            if can_save_elsewhere
            else ("Dismiss", self.problem.clear)
        )
        self.problem.say(message, "problem", remedy)

    def _show_latest_work(self) -> None:
        project = self.workspace.project
        self.problem.clear()
        tab = self.weekly_tab if project.weekly else self.map_tab if project.map else self.data_tab
        if tab is self.data_tab and (project.prediction or project.study):
            tab = self.prediction_tab
        self.tabs.setCurrentWidget(
            self.screening_tab if project.screening and tab is self.data_tab else tab
        )

    def _add_menus(self) -> None:
        keys = QKeySequence.StandardKey
        file, edit, view, guide = map(self.menuBar().addMenu, ("&File", "&Edit", "&View", "&Help"))
        add_action(
            file,
            "&Open an extract…",
            partial(self._on_data_tab, self.data_tab.choose_files),
            keys.Open,
        )
        add_action(
            file, "Open the synthetic &demo", partial(self._on_data_tab, self.data_tab.open_demo)
        )
        file.addSeparator()
        add_project_actions(file, self, self.files, self.workspace, self.preferences)
        file.addSeparator()
        add_action(file, "E&xit", self.close, "Ctrl+Q")
        self.undo_action = add_action(edit, "&Undo", self.workspace.undo, keys.Undo)
        self.redo_action = add_action(edit, "&Redo", self.workspace.redo, keys.Redo)
        for at in range(self.tabs.count()):
            add_action(
                view,
                self.tabs.tabText(at),
                partial(self.tabs.setCurrentIndex, at),
                f"Ctrl+{at + 1}",
            )
        view.addSeparator()
        schemes = QActionGroup(self)
        for text, scheme in _SCHEMES.items():
            action = schemes.addAction(add_action(view, text, partial(self._choose_scheme, scheme)))
            action.setCheckable(True)
            action.setChecked(scheme is self.preferences.scheme)
        add_action(
            guide,
            "&Help for this tab",
            lambda: self._show_help(self._help_pages[self.tabs.currentIndex()]),
            "F1",
        )
        add_action(guide, "&Tutorial", partial(self._show_help, "tutorial.md"))
        add_action(guide, "&About", self._about)

    def _choose_scheme(self, scheme: Qt.ColorScheme) -> None:
        self.preferences.scheme = scheme
        use_scheme(scheme)

    def _on_data_tab(self, action: Callable[[], None]) -> None:
        self.tabs.setCurrentWidget(self.data_tab)
        action()

    def _open_stays(self) -> None:
        self.tabs.setCurrentWidget(self.prediction_tab)
        self.prediction_tab.controller.open_demo()

    def _open_encounters(self) -> None:
        self.tabs.setCurrentWidget(self.screening_tab)
        self.data_tab.editor.open(open_encounters_demo)

    def _make_map(self) -> None:
        self.tabs.setCurrentWidget(self.map_tab)
        self.map_tab.ensure_map()

    def _follow_project(self) -> None:
        extract, history = self.workspace.project.extract, self.workspace.history
        name = self.files.home.path.name if self.files.home else extract and extract.name
        self.setWindowTitle(f"{name}[*] – {TITLE}" if name else f"{TITLE}[*]")
        self.setWindowModified(self.files.is_modified)
        self.data_tab.opening_screen.show_recent(self.preferences.recent)
        self.progress.cancel_button.setVisible(not self.files.is_saving)
        if self.files.job:
            self.problem.clear()
            self.progress.begin()
        else:
            self.progress.end()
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
