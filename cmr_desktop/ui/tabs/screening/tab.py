"""The Asthma screening tab: its layout, and the sentences above the results."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from cmr_desktop.learning.people import unlinked_sentence
from cmr_desktop.screening import findings
from cmr_desktop.ui.tabs.screening import pages
from cmr_desktop.ui.tabs.screening.accuracy_page import AccuracyPage
from cmr_desktop.ui.tabs.screening.controller import ScreenController
from cmr_desktop.ui.tabs.screening.review_page import NewFilePage, ReviewPage
from cmr_desktop.ui.tabs.screening.setup_panel import SetupPanel
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.parts import (
    GAP,
    button,
    card,
    digit_width,
    holder,
    invitation,
    label,
    row,
    scrolled,
    stack,
)
from cmr_desktop.ui.widgets.progress_strip import ProgressStrip
from cmr_desktop.ui.workspace import Workspace

_PURPOSE = (
    "Find the patterns of age, diagnoses and procedures that mark encounters coded as asthma, then "
    "list the other encounters that most resemble them, for coding review. Any other condition "
    "works the same way."
)
_SIDE_WIDTH = 38  # in digits' widths


class ScreeningTab(QWidget):
    data_requested = Signal()
    demo_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._was_busy = workspace, False
        self.controller = controller = ScreenController(workspace, self)
        self.setup = SetupPanel(controller)
        self.problem, self.caution, self.unlinked = Banner(), Banner(), Banner()
        self.progress = ProgressStrip(controller.cancel)
        self.headline, self.details = label(look="strong"), label()
        self.patterns, self.accuracy = pages.PatternsPage(controller), AccuracyPage(controller)
        self.review, self.new_file = ReviewPage(controller), NewFilePage(controller)
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Results")
        for title, page in {
            "Patterns": self.patterns,
            "Accuracy": self.accuracy,
            "For review": self.review,
            "Scores": pages.scores_page(controller),
            "Subgroups": pages.subgroups_page(controller),
            "Cohort": pages.cohort_page(controller),
            "Fields": pages.fields_page(controller),
            "Convergence": pages.ConvergencePage(controller),
            "New file": self.new_file,
        }.items():
            self.pages.addTab(page, title)

        self.next_step = label(look="muted")
        self.data_button = button("Open an extract", self.data_requested.emit, "open", primary=True)
        self.demo_button = button("Open synthetic encounters", self.demo_requested.emit, "play")
        welcome = invitation(
            "Asthma screening",
            label(_PURPOSE),
            self.next_step,
            buttons=[self.data_button, self.demo_button],
        )
        results = stack(self.headline, self.details, self.pages, gap=4)
        results.setStretchFactor(self.pages, 1)
        self._centre = QStackedWidget()
        self._centre.addWidget(card(welcome, 120))
        self._centre.addWidget(card(results))
        side = scrolled(holder(stack(card(stack(self.setup)))))
        side.setFixedWidth(_SIDE_WIDTH * digit_width(self))
        notice = label(findings.PURPOSE, "muted")
        main = stack(
            self.problem, self.caution, self.unlinked, self._centre, self.progress, notice, gap=6
        )
        main.setStretchFactor(self._centre, 1)
        layout = row(side, main)
        layout.setContentsMargins(GAP, GAP, GAP, 0)
        self.setLayout(layout)

        controller.failed.connect(self._on_failure)
        controller.progressed.connect(self.progress.report)
        controller.scored_file.connect(lambda: self.pages.setCurrentWidget(self.new_file))
        controller.changed.connect(self._refresh)
        workspace.changed.connect(self.problem.clear)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.watch(False)

    def _on_failure(self, message: str) -> None:
        self.problem.say(message, "problem", ("Dismiss", self.problem.clear))

    def _refresh(self) -> None:
        controller, extract = self.controller, self._workspace.project.extract
        if (is_busy := controller.job is not None) != self._was_busy:
            self._was_busy = is_busy
            if is_busy:
                self.problem.clear()
                self.progress.begin()
            else:
                self.progress.end()
        self.data_button.setVisible(extract is None)
        self.demo_button.setVisible(controller.settings.cases is None)
        self.next_step.setText(
            "First open an extract of encounters, or try made-up ones."
            if extract is None
            else controller.obstacle or "Check who counts as a case, then choose Run the screen."
        )
        self._centre.setCurrentIndex(controller.run is not None)
        if run := controller.run:
            self.headline.setText(findings.headline(run))
            withheld = "" if run.settings.inflated else findings.withheld_sentence(run)
            self.details.setText(f"{findings.gain_sentence(run)} {withheld}")
        if unlinked := unlinked_sentence(extract):
            self.unlinked.say(unlinked, "note")
        else:
            self.unlinked.clear()
        self._advise()

    def _advise(self) -> None:
        controller, run = self.controller, self.controller.run
        if run is None or controller.job:
            self.caution.clear()
        elif controller.is_stale:
            extract = self._workspace.project.extract
            self.caution.say(
                "These results are out of date: the open records are not those that they were "
                f"made from ({run.source}). Run the screen again, or apply this one.",
                "warning",
                ("Score the open records", lambda: controller.score_files([])) if extract else None,
            )
        elif controller.settings != run.settings:
            message = "The settings have changed since these results were made."
            remedy = None if controller.obstacle else ("Run again", controller.start)
            self.caution.say(" ".join([message, *findings.cautions(run)]), "warning", remedy)
        elif found := findings.cautions(run):
            self.caution.say(" ".join(found), "warning" if run.settings.inflated else "note")
        else:
            self.caution.clear()
