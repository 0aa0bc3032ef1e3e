"""The Weekly update tab: its layout, and what changed in sentences."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from cmr_desktop.clustermap.weekly.findings import Finding, findings, headline, retraining_advice
from cmr_desktop.clustermap.weekly.monitor import Tone, Update
from cmr_desktop.ui.tabs.weekly.controller import WeeklyController
from cmr_desktop.ui.tabs.weekly.pages import Pages
from cmr_desktop.ui.tabs.weekly.uploads_panel import UploadsPanel
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.drops import accept_copy, dropped_paths
from cmr_desktop.ui.widgets.frames import Invitation, side_panel, tab_layout
from cmr_desktop.ui.widgets.parts import (
    GAP,
    STRETCH,
    card,
    holder,
    label,
    scrolled,
    stack,
)
from cmr_desktop.ui.widgets.progress_strip import ProgressStrip
from cmr_desktop.ui.widgets.rows import Rows
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows import weekly

_PURPOSE = (
    "Place the next upload on the same map, and see what changed: what grew, what is new, which "
    "practices fell silent, and whose recording got worse. Records that overlap count once."
)


class WeeklyTab(QWidget):
    map_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(acceptDrops=True)
        self._workspace = workspace
        self._shown: Update | None = None
        self.controller = controller = WeeklyController(workspace, self)
        self.uploads, self.pages = UploadsPanel(controller), Pages(workspace, self._exclude)
        self.problem, self.advice = Banner(), Banner()
        self.progress = ProgressStrip.of(controller, self.problem)
        self.headline, self.findings = label(look="strong"), Rows(gap=3)
        self.headline.setMinimumWidth(1)

        self.invitation = Invitation("Weekly update", _PURPOSE)
        self.map_button = self.invitation.offer(
            "Go to the cluster map", self.map_requested.emit, "map"
        )
        self.so_far_button = self.invitation.offer("See the weeks so far", controller.refresh)
        changes = stack(self.headline, scrolled(holder(stack(self.findings, STRETCH))), gap=6)
        full = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=GAP)
        full.addWidget(card(changes, GAP))
        full.addWidget(card(stack(self.pages), GAP))
        full.setSizes([4300, 5700])
        self._centre = QStackedWidget()
        self._centre.addWidget(card(stack(self.invitation)))
        self._centre.addWidget(full)
        main = self.problem, self.advice, self._centre, self.progress
        self.setLayout(tab_layout(side_panel(self.uploads), *main, filling=self._centre))
        workspace.changed.connect(self._follow_project)
        self._follow_project()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event) and self.uploads.add_button.isEnabled():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.controller.add_upload(accept_copy(event))

    def _exclude(self, practices: tuple[str, ...]) -> None:
        if self._shown:
            settings = self._shown.monitor.settings.but(excluded=practices)
            self.controller.change_settings("Change which practices are excluded", settings)

    def _follow_project(self) -> None:
        update, obstacle = self._workspace.project.weekly, weekly.obstacle(self._workspace.project)
        self.invitation.next_step.setText(obstacle or "Add the next upload, or drop it here.")
        self.map_button.setVisible(bool(obstacle))
        self.so_far_button.setVisible(not obstacle)
        self._centre.setCurrentIndex(update is not None)
        if update and update is not self._shown:
            self.headline.setText(headline(update))
            self.findings.show_rows([self._row(finding) for finding in findings(update)])
            self.pages.show_update(update)
        self._shown = update
        self._advise()

    def _advise(self) -> None:
        project, update, controller = self._workspace.project, self._shown, self.controller
        if update is None:
            self.advice.clear()
        elif project.current(run := update.monitor.run) is not run:
            message = "The map’s clusters or Episode values have changed since this update."
            self.advice.say(message, "warning", ("Bring it up to date", controller.refresh))
        elif project.map and project.map is not run and not project.is_stale(project.map):
            same = project.map.map.fingerprint == run.map.fingerprint
            caption = "Use that map" if same else "Start again from that map"
            message = "These uploads are on another map than the one in the Cluster map tab."
            message += " Starting again removes them, and keeps only that map’s records." * (
                not same
            )
            self.advice.say(message, "warning", (caption, controller.follow_map))
        elif project.is_stale(run):
            self.advice.say(
                "This update is out of date: the open records are not those that its map was made "
                "from, and its uploads are still read and filtered as they were then.",
                "warning",
                ("Go to the cluster map", self.map_requested.emit),
            )
        elif advice := retraining_advice(update):
            self.advice.say(advice, "note", ("Retrain", controller.retrain))
        else:
            self.advice.clear()

    def _row(self, finding: Finding) -> QWidget:
        if finding.tone is Tone.NOTE:
            return label(finding.sentence, "muted")
        banner, condition = Banner(compact=True), finding.condition
        show = (
            None if condition is None else ("Show", partial(self.pages.show_condition, condition))
        )
        banner.say(finding.sentence, "warning" if finding.tone is Tone.ALERT else "note", show)
        return banner
