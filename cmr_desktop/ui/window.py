"""The main window: its tabs and menus. It imports nothing but Qt until it is on the screen."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QMainWindow

from cmr_desktop.core.resources import resource
from cmr_desktop.ui.lazy_tabs import LazyTabs
from cmr_desktop.ui.preferences import Preferences
from cmr_desktop.ui.tabs.data.opening_screen import OpeningScreen
from cmr_desktop.ui.theme import use_scheme
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.menus import add_action
from cmr_desktop.ui.widgets.parts import GAP, holder, label, scrolled, stack
from cmr_desktop.ui.widgets.progress_strip import ProgressStrip
from cmr_desktop.ui.widgets.tab_order import move_focus

if TYPE_CHECKING:
    from cmr_desktop.checks.review import Entry
    from cmr_desktop.records.dataset import Dataset
    from cmr_desktop.ui.projects.setups import SetupFiles
    from cmr_desktop.ui.tabs.checks.tab import ChecksTab
    from cmr_desktop.ui.tabs.cluster_map.tab import ClusterMapTab
    from cmr_desktop.ui.tabs.data.tab import DataTab
    from cmr_desktop.ui.tabs.prediction.tab import PredictionTab
    from cmr_desktop.ui.tabs.report.tab import ReportTab
    from cmr_desktop.ui.tabs.screening.tab import ScreeningTab
    from cmr_desktop.ui.tabs.weekly.tab import WeeklyTab

TITLE, CHECKS = "CMR Desktop", "Checks"
_ANNOUNCEMENT_MS = 8000
_NEXT_TURN_MS = 10
_MENUS = ("&File", "&Edit", "&View", "&Help")
_SCHEMES = {
    "As the &system": Qt.ColorScheme.Unknown,
    "&Light": Qt.ColorScheme.Light,
    "&Dark": Qt.ColorScheme.Dark,
}


class MainWindow(QMainWindow):
    def __init__(
        self, appear: Callable[[QMainWindow, Callable[[], None]], None] | None = None
    ) -> None:
        """`appear` is given the window as soon as it can be drawn, and what makes it work."""
        super().__init__()
        self.setWindowTitle(TITLE)
        self.setWindowIcon(QIcon(str(resource("icons", "application.svg"))))
        self.preferences = Preferences()
        self._may_close = False
        self.tabs = LazyTabs()
        for tab in (
            (lambda: self.data_tab, "Data", "table", "data.md"),
            (lambda: self.checks_tab, CHECKS, "checks", "checks.md"),
            (lambda: self.map_tab, "Cluster map", "map", "cluster-map.md"),
            (lambda: self.weekly_tab, "Weekly update", "calendar", "weekly-update.md"),
            (lambda: self.prediction_tab, "Prediction", "curve", "prediction.md"),
            (lambda: self.screening_tab, "Asthma screening", "lungs", "asthma-screening.md"),
            (lambda: self.report_tab, "Report", "shield", "reports.md"),
        ):
            self.tabs.reserve(*tab)
        self.problem, self.progress = Banner(), ProgressStrip(lambda: self.files.cancel())
        room = scrolled(self.tabs)
        room.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._column = stack(self.problem, room, self.progress, gap=4)
        self._content = holder(self._column)
        self.setCentralWidget(self._content)
        self.setMinimumSize(640, 400)
        self._source = label(look="muted", wrap=False)
        self.statusBar().addPermanentWidget(self._source)
        self.statusBar().setSizeGripEnabled(False)
        self.resize(1366, 728)
        if appear:
            appear(self, partial(self._replace_sketch, self._sketch()))
        else:
            self._open_workspace()

    def _sketch(self) -> OpeningScreen:
        """What is drawn while the libraries load. Clicks wait, and reach what takes its place."""
        for title in _MENUS:
            self.menuBar().addMenu(title)
        screen = OpeningScreen(lambda: None, lambda: None)
        screen.back_button.hide()
        screen.show_recent(self.preferences.recent)
        layout = stack(screen)
        layout.setContentsMargins(GAP, GAP, GAP, 0)
        self.tabs.currentWidget().setLayout(layout)
        return screen

    def _replace_sketch(self, sketch: OpeningScreen) -> None:
        buttons, focused = sketch.findChildren(QAbstractButton), self.focusWidget()
        self._open_workspace()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # a click may be waiting
        successors = self.data_tab.opening_screen.findChildren(QAbstractButton)
        for old, new in zip(buttons, successors, strict=False):
            if old is focused:
                new.setFocus(Qt.FocusReason.TabFocusReason)

    def _open_workspace(self) -> None:
        from cmr_desktop.ui.background_check import BackgroundCheck
        from cmr_desktop.ui.help.menu import HelpMenu
        from cmr_desktop.ui.projects.files import ProjectFiles
        from cmr_desktop.ui.workspace import Workspace

        self.workspace: Workspace = Workspace(self)
        self.check: BackgroundCheck = BackgroundCheck(self.workspace)
        self.files: ProjectFiles = ProjectFiles(self.workspace, self.preferences, self)
        self.help: HelpMenu = HelpMenu(self, self.tabs, self.workspace)
        self._add_menus()
        self.workspace.announced.connect(
            lambda text: self.statusBar().showMessage(text, _ANNOUNCEMENT_MS)
        )
        self.check.changed.connect(self._count_faults)
        self.check.fault_requested.connect(self._show_faults)
        self.tabs.currentChanged.connect(
            lambda at: self.workspace.jobs.await_background(self.tabs.titles[at] == CHECKS)
        )
        self.files.progressed.connect(self.progress.report)
        self.files.failed.connect(self._on_file_problem)
        self.files.opened.connect(self._show_latest_work)
        self.files.state_changed.connect(self._follow_project)
        self._follow_project()

    @cached_property
    def data_tab(self) -> "DataTab":
        from cmr_desktop.ui.tabs.data.tab import DataTab

        tab = self.tabs.fill("Data", DataTab(self.workspace))
        tab.map_requested.connect(self._make_map)
        tab.readmission_requested.connect(self._predict_readmission)
        tab.project_requested.connect(self.files.open)
        tab.setup_requested.connect(lambda setup, records: self.setups.apply(setup, records))
        tab.opening_screen.project_button.clicked.connect(self.files.choose_and_open)
        tab.opening_screen.job_chosen.connect(self._try_job)
        return tab

    @cached_property
    def checks_tab(self) -> "ChecksTab":
        from cmr_desktop.ui.tabs.checks.tab import ChecksTab

        tab = self.tabs.fill(CHECKS, ChecksTab(self.check))
        tab.data_requested.connect(self._choose_extract)
        tab.demo_requested.connect(partial(self._try_job, "faults"))
        tab.map_requested.connect(self._light_up)
        return tab

    @cached_property
    def map_tab(self) -> "ClusterMapTab":
        from cmr_desktop.ui.tabs.cluster_map.tab import ClusterMapTab

        tab = self.tabs.fill("Cluster map", ClusterMapTab(self.workspace, self.check))
        tab.demo_requested.connect(self._open_demo)
        tab.data_requested.connect(self._choose_extract)
        return tab

    @cached_property
    def weekly_tab(self) -> "WeeklyTab":
        from cmr_desktop.ui.tabs.weekly.tab import WeeklyTab

        tab = self.tabs.fill("Weekly update", WeeklyTab(self.workspace, self.check))
        tab.uploads.bulletin_button.clicked.connect(self._show_bulletin)
        return tab

    @cached_property
    def prediction_tab(self) -> "PredictionTab":
        from cmr_desktop.ui.tabs.prediction.tab import PredictionTab

        tab = self.tabs.fill("Prediction", PredictionTab(self.workspace, self.check))
        tab.data_requested.connect(self._choose_extract)
        return tab

    @cached_property
    def screening_tab(self) -> "ScreeningTab":
        from cmr_desktop.ui.tabs.screening.tab import ScreeningTab

        tab = self.tabs.fill("Asthma screening", ScreeningTab(self.workspace, self.check))
        tab.data_requested.connect(self._choose_extract)
        tab.demo_requested.connect(self._open_encounters)
        return tab

    @cached_property
    def report_tab(self) -> "ReportTab":
        from cmr_desktop.ui.tabs.report.tab import ReportTab

        tab = self.tabs.fill("Report", ReportTab(self.workspace))
        tab.data_requested.connect(self._choose_extract)
        return tab

    @cached_property
    def setups(self) -> "SetupFiles":
        from cmr_desktop.ui.projects.setups import SetupFiles

        setups = SetupFiles(self.workspace, self)
        self._column.addWidget(ProgressStrip.of(setups, self.problem))
        return setups

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self._content, forwards)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.settling.emit()
        if not self._may_close and (self.files.is_modified or self.files.job):
            event.ignore()
            self.files.once_safe(self._close_now)
            return
        self.workspace.jobs.close()
        self.files.autosave.discard()
        super().closeEvent(event)

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

    def _choose_extract(self) -> None:
        self.tabs.setCurrentWidget(self.data_tab)
        self.data_tab.choose_files()

    def _open_demo(self) -> None:
        self.tabs.setCurrentWidget(self.data_tab)
        self.data_tab.open_demo()

    def _on_file_problem(self, message: str, can_save_elsewhere: bool) -> None:
        if can_save_elsewhere:
            self.problem.say(message, "problem", ("Save as…", self.files.save_as))
        else:
            self.problem.failure(message)

    def _show_latest_work(self) -> None:
        from cmr_desktop.workflows.analyses import ANALYSES

        # Any records have the first two, and each of the others has a tab of the same title.
        made = (each for each in ANALYSES if each.id not in ("data", "checks"))
        held = (each.title for each in made if each.results(self.workspace.project))
        self.problem.clear()
        # A project that takes weekly uploads is opened to take the next.
        update = self.workspace.project.weekly
        title = "Weekly update" if update and update.uploads[1:] else next(held, "Data")
        before = self.tabs.currentIndex()

        def turn() -> None:
            if self.tabs.currentIndex() == before:  # or another has been chosen since
                self.tabs.turn_to(title)

        if title == "Data":
            turn()
        else:  # in a turn of its own, since every tab has just taken in the project
            QTimer.singleShot(_NEXT_TURN_MS, self, turn)

    def _add_menus(self) -> None:
        from cmr_desktop.ui.projects.menu import add_project_actions

        keys = QKeySequence.StandardKey
        self.menuBar().clear()
        file, edit, view = map(self.menuBar().addMenu, _MENUS[:-1])
        add_action(file, "&Open an extract…", self._choose_extract, keys.Open)
        add_action(file, "Open the synthetic &demo", self._open_demo)
        file.addSeparator()
        add_project_actions(file, self, self.files, self.workspace, self.preferences)
        file.addSeparator()
        add_action(file, "Save the set-&up…", lambda: self.setups.save())
        add_action(file, "Appl&y a set-up…", lambda: self.setups.choose_and_apply())
        file.addSeparator()
        add_action(file, "E&xit", self.close, "Ctrl+Q")
        self.undo_action = add_action(edit, "&Undo", self.workspace.undo, keys.Undo)
        self.redo_action = add_action(edit, "&Redo", self.workspace.redo, keys.Redo)
        # The other tabs had their numbers first, and users' fingers know them.
        numbered = sorted(self.tabs.titles, key=lambda title: title == CHECKS)
        for title in self.tabs.titles:
            shortcut = f"Ctrl+{numbered.index(title) + 1}"
            add_action(view, title, partial(self.tabs.turn_to, title), shortcut)
        view.addSeparator()
        schemes = QActionGroup(self)
        for text, scheme in _SCHEMES.items():
            action = schemes.addAction(add_action(view, text, partial(self._choose_scheme, scheme)))
            action.setCheckable(True)
            action.setChecked(scheme is self.preferences.scheme)
        self.menuBar().addMenu(self.help)

    def _choose_scheme(self, scheme: Qt.ColorScheme) -> None:
        self.preferences.scheme = scheme
        use_scheme(scheme)

    def _try_job(self, job: str) -> None:
        """Episodes stay on the Data tab, whose main button leads on, as it will for a real file."""
        from cmr_desktop.workflows.demos import open_job_demo

        if job == "audit":
            self._open_encounters()
        else:
            steps = {"faults": lambda: self.tabs.turn_to(CHECKS), "weekly": self._count_weeks}
            self.data_tab.editor.open(partial(open_job_demo, job), steps.get(job))

    def _count_weeks(self) -> None:
        self.tabs.setCurrentWidget(self.weekly_tab)
        self.weekly_tab.controller.refresh()

    def _show_bulletin(self) -> None:
        self.report_tab.show_bulletin()
        self.tabs.setCurrentWidget(self.report_tab)

    def _open_encounters(self) -> None:
        from cmr_desktop.workflows.screening import open_encounters_demo

        self.tabs.setCurrentWidget(self.screening_tab)
        self.data_tab.editor.open(open_encounters_demo)

    def _make_map(self) -> None:
        self.tabs.setCurrentWidget(self.map_tab)
        self.map_tab.ensure_map()

    def _predict_readmission(self) -> None:
        self.tabs.setCurrentWidget(self.prediction_tab)
        self.prediction_tab.offer_readmission()

    def _light_up(self, records: "Dataset") -> None:
        self._make_map()
        self.map_tab.light_up(records)

    def _count_faults(self) -> None:
        self.tabs.show_count(CHECKS, len(self.check.review.open) if self.check.review else 0)

    def _show_faults(self, entries: "Sequence[Entry]") -> None:
        self.tabs.setCurrentWidget(self.checks_tab)
        self.checks_tab.show_faults(entries)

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
