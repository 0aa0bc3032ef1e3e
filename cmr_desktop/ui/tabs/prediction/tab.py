"""The Prediction tab: its layout, and which page is on show."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from cmr_desktop.learning.people import unlinked_sentence
from cmr_desktop.learning.presenting import INTENDED_PURPOSE
from cmr_desktop.prediction.demo import DEMO_SETTINGS
from cmr_desktop.prediction.outcomes import READMITTED
from cmr_desktop.prediction.result import OutcomeResult, PredictionRun
from cmr_desktop.records.choices import Choices
from cmr_desktop.records.dataset import Role
from cmr_desktop.records.shaping.filters import describe_filter
from cmr_desktop.ui.background_check import BackgroundCheck
from cmr_desktop.ui.tabs.prediction.comparison_page import ComparisonPage
from cmr_desktop.ui.tabs.prediction.controller import PredictionController
from cmr_desktop.ui.tabs.prediction.controls_page import ControlsPage
from cmr_desktop.ui.tabs.prediction.later_page import LaterPage
from cmr_desktop.ui.tabs.prediction.scoring_page import ScoringPage
from cmr_desktop.ui.tabs.prediction.setup_panel import SetupPanel
from cmr_desktop.ui.tabs.prediction.simulation_page import SimulationPage
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.deferred import Deferred
from cmr_desktop.ui.widgets.fault_notice import FaultNotice
from cmr_desktop.ui.widgets.frames import (
    OPEN_DEMO,
    OPEN_EXTRACT,
    OPEN_FIRST,
    Invitation,
    add_page,
    side_panel,
    tab_layout,
)
from cmr_desktop.ui.widgets.parts import (
    GAP,
    button,
    card,
    combo,
    holder,
    label,
    row,
    set_obstacle,
    stack,
)
from cmr_desktop.ui.widgets.progress_strip import ProgressStrip
from cmr_desktop.ui.workspace import Workspace

_ABOUT = (
    "Find out how well an outcome, such as readmission, can be predicted from the other columns, "
    "and whether features learnt by an autoencoder do better than LASSO or a random forest."
)
_AHEAD_MS = 150


class PredictionTab(QWidget):
    data_requested = Signal()

    def __init__(self, workspace: Workspace, check: BackgroundCheck) -> None:
        super().__init__()
        self.controller = controller = PredictionController(workspace, self)
        self.setup = SetupPanel(controller)
        self.comparison = Deferred(partial(ComparisonPage, controller))
        self.later = Deferred(partial(LaterPage, controller))
        self.scoring = Deferred(partial(ScoringPage, controller))
        self.controls = Deferred(partial(ControlsPage, controller))
        self.simulation = Deferred(partial(SimulationPage, controller))
        self.problem, self.stale = Banner(), Banner()
        self.faults = FaultNotice(check, "prediction")
        self.progress = ProgressStrip.of(controller, self.problem)
        self.progress.cancel_button.setText("Stop")
        self.progress.cancel_button.setToolTip("The repeats that have finished are kept.")
        self.outcome = combo("Outcome on show", 22)
        self.outcome.activated.connect(controller.show_outcome)
        self._side = side_panel(self.setup)
        self._folded_for: tuple[OutcomeResult, ...] | None = None
        self.settings_button = button("Settings", self._toggle_settings, "settings")
        self.settings_button.setToolTip("Show or hide what to predict, and from what")

        self.invitation = Invitation("Prediction", _ABOUT)
        self.data_button = self.invitation.offer(OPEN_EXTRACT, self.data_requested.emit, "open")
        self.demo_button = self.invitation.offer(OPEN_DEMO, controller.open_demo, "play")
        self._first_page = QStackedWidget()
        self._first_page.addWidget(self.invitation)
        self._first_page.addWidget(self.comparison)
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Parts of Prediction")
        self.pages.setCornerWidget(holder(row(self.outcome, self.settings_button)))
        for title, page in {
            "Comparison": self._first_page,
            "Later file": self.later,
            "Scoring": self.scoring,
            "Matched controls and features": self.controls,
            "Simulation study": self.simulation,
        }.items():
            add_page(self.pages, title, page)
        results = card(stack(self.pages), GAP)
        main = (
            self.problem,
            self.stale,
            self.faults,
            results,
            self.progress,
            label(INTENDED_PURPOSE, "muted"),
        )
        self.setLayout(tab_layout(self._side, *main, filling=results))
        self.setup.compare_button.clicked.connect(lambda: self.pages.setCurrentIndex(0))
        self.pages.currentChanged.connect(self._refresh)
        controller.changed.connect(self._refresh)
        self.setup.changed.connect(self._advise)
        controller.demo_opened.connect(self._compare_demo)
        self.faults.refresh()
        self._refresh()

    def offer_readmission(self) -> None:
        """Of spells. It is predicted at discharge, when all their other columns are known.

        It is tested on the latest admissions, as it would be used.
        """
        settings, extract = self.setup.settings, self.controller.extract
        self.pages.setCurrentIndex(0)
        if extract and settings.outcomes != (READMITTED,):
            admitted = extract.dataset.or_blank(Role.DATE).name or None
            self.setup.use(
                settings.but(
                    outcomes=[READMITTED], afterwards=(), split_date=admitted, test_from=None
                )
            )
        if self.controller.run is None:
            self.setup.compare()

    def _compare_demo(self) -> None:
        self.pages.setCurrentIndex(0)
        self.setup.use(DEMO_SETTINGS)
        self.setup.compare()

    def _refresh(self) -> None:
        controller = self.controller
        run, result, page = controller.run, controller.result, self.pages.currentIndex()
        self._show_activity()
        self._fold_settings()
        self._first_page.setCurrentIndex(run is not None)
        self.outcome.clear()
        self.outcome.setVisible(
            bool(run and len(run.outcomes) > 1) and page < self.pages.count() - 1
        )
        if run and result:
            self.outcome.addItems([each.outcome.column for each in run.outcomes])
            self.outcome.setCurrentText(result.outcome.column)
            self.comparison.content.show_result(run, result)
        elif controller.job:  # to build the first charts as the result arrives would stall
            QTimer.singleShot(_AHEAD_MS, self, lambda: self.comparison.content)
            QTimer.singleShot(
                2 * _AHEAD_MS, self, lambda: self.comparison.content.details.risks.content
            )
        if page:
            (self.later, self.scoring, self.controls, self.simulation)[page - 1].content.refresh()
        self._advise()

    def _fold_settings(self) -> None:
        """Once for each finished comparison, so that its charts get the room."""
        run = self.controller.workspace.project.prediction
        results = run.outcomes if run and not self.controller.is_stale else None
        if results is not self._folded_for and not (results and self.controller.job):
            self._folded_for = results
            if results and self._side.isAncestorOf(self.focusWidget() or self):
                self.pages.setFocus()
            self._side.setVisible(results is None)
        self.settings_button.setVisible(results is not None)

    def _toggle_settings(self) -> None:
        self._side.setVisible(self._side.isHidden())

    def _advise(self) -> None:
        controller, run, settings = self.controller, self.controller.run, self.setup.settings
        unlinked = unlinked_sentence(controller.extract)
        if controller.job:
            self.stale.clear()
        elif run and controller.is_stale:
            extract = controller.extract
            lost = _lost_filters(run, extract.choices) if extract else ""
            self.stale.say(
                "These results are out of date: the open records are not those that they were made "
                f"from ({run.source}). {lost} {unlinked}".strip(),
                "warning",
                None if lost else ("Compare again", self.setup.compare),
            )
        elif run and settings.but(repeats=run.settings.repeats) != run.settings:
            self.stale.say(
                f"The settings have changed since these results were made. {unlinked}".strip(),
                "warning",
                ("Compare again", self.setup.compare),
            )
        elif unlinked:
            self.stale.say(unlinked, "note")
        else:
            self.stale.clear()

    def _show_activity(self) -> None:
        controller, job = self.controller, self.controller.job
        for offer in (self.data_button, self.demo_button):
            offer.setVisible(controller.extract is None)
        set_obstacle(self.demo_button, controller.busy, "Made-up hospital stays")
        if controller.extract is None:
            self.invitation.next_step.setText(OPEN_FIRST)
        elif job:
            self.invitation.next_step.setText("Results will appear as each repeat ends.")
        else:
            self.invitation.next_step.setText("Choose Compare the models. It asks what to predict.")


def _lost_filters(run: PredictionRun, now: Choices) -> str:
    """So that comparing again does not bring excluded records back unawares."""
    lost = [describe_filter(rule) for rule in run.choices.filters if rule not in now.filters]
    return f"This filter is no longer on the Data tab: {'; '.join(lost)}." if lost else ""
