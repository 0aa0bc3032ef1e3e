"""Giving a file's records their risks, and exporting those."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from cmr_desktop.prediction import exhibits
from cmr_desktop.prediction.exhibits.funnels import BY_SITE
from cmr_desktop.prediction.findings.later import differences, scored_verdict, scoring_cautions
from cmr_desktop.prediction.result import OutcomeResult, Scored
from cmr_desktop.prediction.settings import Model
from cmr_desktop.ui.tabs.prediction.controller import PredictionController
from cmr_desktop.ui.tabs.prediction.panels import FunnelPanel, advise
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.export_menu import ask_to_save_exact
from cmr_desktop.ui.widgets.file_dialogs import ask_for_files
from cmr_desktop.ui.widgets.frames import add_page
from cmr_desktop.ui.widgets.parts import STRETCH, button, combo, label, row, set_obstacle, stack
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.workflows.prediction_scoring import export_risks

_ABOUT = (
    "Give each record of a file its risk, for audit or research. The file needs the same columns, "
    "but not the outcome."
)


class ScoringPage(QWidget):
    def __init__(self, controller: PredictionController) -> None:
        super().__init__()
        self._controller, workspace = controller, controller.workspace
        self._result: OutcomeResult | None = None
        self._scored: Scored | None = None
        self.model = combo("Model to score with", 14)
        self.file_button = button("Score a file…", self._choose_files, "open", primary=True)
        self.open_button = button(
            "Score the open records", lambda: controller.score(None, self._wanted)
        )
        save = partial(controller.export, "risks", export_risks)
        self.export_button = button(
            "Export the risks (confidential)…",
            lambda: ask_to_save_exact(workspace, self, "risks", save),
            "shield",
        )
        self.sentence, self.caution = label(look="strong"), Banner()
        self.sentence.setMinimumWidth(1)
        self.differences, self.funnels = TableView(workspace, "Differences"), FunnelPanel(workspace)
        self.details = QTabWidget()
        self.details.tabBar().setAccessibleName("About the scored file")
        self.expected = TableView(workspace, "Expected events")
        add_page(self.details, "By site", self.expected)
        add_page(self.details, "Differences", self.differences)
        add_page(self.details, "Funnel plots", self.funnels)
        actions = row(self.file_button, self.open_button, self.model, STRETCH, self.export_button)
        layout = stack(
            label(_ABOUT, "muted"),
            actions,
            self.sentence,
            self.caution,
            self.details,
            STRETCH,
            gap=6,
        )
        layout.setStretchFactor(self.details, 1000)
        self.setLayout(layout)

    def refresh(self) -> None:
        controller = self._controller
        run, result = controller.run, controller.result
        scoring = run.scoring if run else None
        obstacle = controller.busy or (
            "" if result and result.chosen else "Compare the models first."
        )
        for control in (self.file_button, self.open_button, self.model):
            set_obstacle(control, obstacle)
        set_obstacle(self.export_button, obstacle or ("" if scoring else "Score a file first."))
        if result is not self._result:
            self._result = result
            self.model.clear()
            self.model.addItems(result.ranked if result else [])
            self.model.setCurrentText((result and result.chosen) or "")
        every = scoring.outcomes if scoring else ()
        scored = next((each for each in every if result and each.outcome == result.outcome), None)
        self.details.setVisible(scored is not None)
        if not (run and scoring and scored):
            self.sentence.setText("" if run else obstacle)
            self.caution.clear()
        elif scored is not self._scored:
            self.sentence.setText(str(scored_verdict(run, scoring, scored)))
            advise(self.caution, self, list(scoring_cautions(run, scoring)))
            self.differences.caption.setText(" ".join(map(str, differences(run, scoring))))
            self.differences.show_table(exhibits.differences(run, scoring).table())
            by_site = exhibits.expected(scoring, scored).table()
            self.expected.caption.setText(BY_SITE)
            self.expected.show_table(by_site)
            self.details.setTabVisible(0, bool(by_site.fields))
            self.funnels.show_funnels(run, scored)
        self._scored = scored

    @property
    def _wanted(self) -> Model:
        return Model(self.model.currentText())

    def _choose_files(self) -> None:
        if paths := ask_for_files(self, "Score a file"):
            self._controller.score(paths, self._wanted)
