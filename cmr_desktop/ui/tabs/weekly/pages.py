"""The pages under the findings."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QTabWidget, QWidget

from cmr_desktop.clustermap.weekly.findings import ALERT_COUNTS, estimates_sentence, watch_sentence
from cmr_desktop.clustermap.weekly.monitor import Update
from cmr_desktop.records.coding import spread
from cmr_desktop.ui.scatter.scene import Scene
from cmr_desktop.ui.scatter.view import ScatterView
from cmr_desktop.ui.tabs.weekly.incidence_page import IncidencePage
from cmr_desktop.ui.tabs.weekly.recording_page import RecordingPage
from cmr_desktop.ui.widgets.deferred import Deferred
from cmr_desktop.ui.widgets.frames import add_page
from cmr_desktop.ui.widgets.parts import holder, row
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.ui.workspace import Workspace

_DRAWN_CLUSTERED, _DRAWN_APART = 20_000, 3000
_NO_DATES = "This needs a column of dates."
_NO_TYPES = "This needs dates, recorded Episode types, and practices or systems."


class Pages(QTabWidget):
    """Only the page in view is filled."""

    def __init__(self, workspace: Workspace, exclude: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        self.tabBar().setAccessibleName("Results")
        self._update: Update | None = None
        self._filled: set[int] = set()
        self._rows = np.zeros(0, int)
        self.incidence = Deferred(lambda: IncidencePage(workspace))
        self.recording = Deferred(lambda: RecordingPage(workspace, exclude))
        self.alerts, self.estimates, self.clusters, self.set_apart, self.records = (
            TableView(workspace, name)
            for name in ("Alerts", "Estimates", "Clusters", "Set apart", "Records")
        )
        self.scatter = ScatterView(self._describe_point)
        mapped = row(self.scatter, self.clusters, gap=12)
        mapped.setStretch(0, 2)
        mapped.setStretch(1, 3)
        pages: dict[str, QWidget] = {
            "Incidence": self.incidence,
            "Alerts": self.alerts,
            "Recording": self.recording,
            "Missing types": self.estimates,
            "Clusters": holder(mapped),
            "Set apart": self.set_apart,
            "Records": self.records,
        }
        for name, page in pages.items():
            add_page(self, name, page)
        self.currentChanged.connect(self._fill)
        self.clusters.keys_chosen.connect(self._draw_map)
        self.scatter.clicked.connect(self._on_click)

    def show_update(self, update: Update) -> None:
        self._update, self._filled, trends = update, set(), update.trends
        obstacles = (
            *["" if trends else _NO_DATES] * 2,
            "" if trends and (trends.practices or trends.systems) else _NO_TYPES,
            ""
            if trends and trends.accuracy
            else "This needs dates, and Episode types from two or more practices.",
        )
        self.blockSignals(True)
        for at, obstacle in enumerate(obstacles):
            self.setTabEnabled(at, not obstacle)
            self.setTabToolTip(at, obstacle)
        self.blockSignals(False)
        self._fill()

    def show_condition(self, condition: int) -> None:
        self.setCurrentIndex(0)
        self.incidence.content.show_condition(condition)

    def _fill(self) -> None:
        update, page = self._update, self.tabText(self.currentIndex())
        if update is None or self.currentIndex() in self._filled:
            return
        self._filled.add(self.currentIndex())
        match page, update.trends:
            case "Clusters", _:
                self.clusters.caption.setText(
                    "Clusters keep their numbers. Small points are set apart."
                )
                self.clusters.show_table(update.clusters)
                self._draw_map([])
            case "Set apart", _:
                self.set_apart.caption.setText(
                    "These fit no cluster. They still count in weekly incidence."
                )
                self.set_apart.show_table(update.set_apart)
            case "Records", _:
                self.records.caption.setText(
                    f"{update.latest.name}. An estimate never replaces a recorded type."
                )
                self.records.show_table(update.latest_records)
            case "Incidence", trends if trends:
                self.incidence.content.show_trends(trends)
            case "Alerts", trends if trends:
                self.alerts.caption.setText(f"{watch_sentence(trends)} {ALERT_COUNTS}")
                self.alerts.show_table(trends.alerts)
            case "Recording", trends if trends:
                self.recording.content.show_trends(trends, update.monitor.settings.excluded)
            case "Missing types", trends if trends and trends.accuracy:
                self.estimates.caption.setText(estimates_sentence(trends.accuracy))
                self.estimates.show_table(trends.accuracy)

    def _draw_map(self, selected: list[int]) -> None:
        assert self._update
        labels = self._update.assignment.labels
        clustered, apart = np.flatnonzero(labels), np.flatnonzero(labels == 0)
        self._rows = rows = np.r_[
            clustered[spread(len(clustered), _DRAWN_CLUSTERED)],
            apart[spread(len(apart), _DRAWN_APART)],
        ]
        positions, is_chosen = self._update.positions[rows], np.isin(labels[rows], selected)
        sizes = np.where(is_chosen, 12.0, np.where(labels[rows], 7.0, 4.0))
        self.scatter.show_scene(Scene(positions, positions, sizes, is_chosen))

    def _on_click(self, point: int | None) -> None:
        assert self._update
        selected = [] if point is None else [int(self._update.assignment.labels[self._rows[point]])]
        self.clusters.select_keys(selected)
        self._draw_map(selected)

    def _describe_point(self, point: int) -> str:
        fields, at = (
            self._update.latest_records.fields[:14] if self._update else (),
            self._rows[point],
        )
        return "\n".join(
            f"{field.heading}: {text[:80]}" for field in fields if (text := field.text(at))
        )
