"""Practices or systems ranked by missing Episode type, with a funnel plot and a trend."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from cmr_desktop.clustermap.weekly.monitor import Trends
from cmr_desktop.clustermap.weekly.recording import SHARE, WEEKS_RANKED, Ranking
from cmr_desktop.ui.tabs.weekly.week_chart import WeekChart
from cmr_desktop.ui.widgets.charts import FitChart
from cmr_desktop.ui.widgets.parts import STRETCH, button, combo, holder, row, set_obstacle, stack
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.ui.workspace import Workspace

_WORST_DRAWN = 5


class RecordingPage(QWidget):
    def __init__(self, workspace: Workspace, exclude: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        self._exclude = exclude
        self._rankings: dict[str, Ranking] = {}
        self._excluded: tuple[str, ...] = ()
        self._keys: list[int] = []
        self.who, self.view = combo("Rank", 8), combo("Chart", 9)
        self.view.addItems(["Funnel plot", "Trend"])
        self.table = TableView(workspace, "Missing Episode type")
        self.funnel, self.trend = (
            FitChart("Records", "No type (%)"),
            WeekChart("No type (%)", percent=True),
        )
        self.funnel.getAxis("left").setScale(100)
        self.exclude_button = button("Exclude", self._toggle_exclusion)
        charts = QStackedWidget()
        charts.addWidget(self.funnel)
        charts.addWidget(holder(row(self.trend, self.trend.legend, gap=2)))
        choosers = row(self.who, self.view, STRETCH, self.exclude_button, gap=6)
        layout = row(stack(choosers, charts, gap=4), self.table, gap=12)
        layout.setStretch(0, 5)
        layout.setStretch(1, 6)
        self.setLayout(layout)
        self.view.currentIndexChanged.connect(charts.setCurrentIndex)
        self.who.activated.connect(self._draw)
        self.table.keys_chosen.connect(self._select)
        self.funnel.key_clicked.connect(lambda key: self._select([key]))

    def show_trends(self, trends: Trends, excluded: tuple[str, ...]) -> None:
        offered, shown = (
            {"Practices": trends.practices, "Systems": trends.systems},
            self.who.currentText(),
        )
        self._rankings = {name: ranking for name, ranking in offered.items() if ranking}
        self._excluded = excluded
        self.who.clear()
        self.who.addItems(list(self._rankings))
        self.who.setCurrentText(shown)
        self._draw()

    def _draw(self) -> None:
        ranking = self._rankings[self.who.currentText()]
        self.table.caption.setText(
            f"In the last {WEEKS_RANKED} weeks, {ranking.funnel.description}"
        )
        self.table.show_table(ranking.table, heat={SHARE: 1})
        self.funnel.show_figure(ranking.funnel)
        self._select([])

    def _select(self, keys: list[int]) -> None:
        self._keys, ranking = keys, self._rankings[self.who.currentText()]
        assert ranking.table.keys is not None and ranking.trend.table.keys is not None
        self.table.select_keys(keys)
        self.funnel.select_keys(keys)
        drawn = np.isin(ranking.trend.table.keys, keys or ranking.table.keys[:_WORST_DRAWN])
        self.trend.show_figure(ranking.trend, np.flatnonzero(drawn))
        names = self._selected_practices()
        self.exclude_button.setText(
            "Include" if names and names <= set(self._excluded) else "Exclude"
        )
        obstacle = "" if names else "Select practices to leave out of incidence and alerts."
        set_obstacle(self.exclude_button, obstacle, "From weekly incidence and its alerts")

    def _selected_practices(self) -> set[str]:
        if self.who.currentText() != "Practices":
            return set()
        table = self._rankings["Practices"].table
        return {
            table.fields[0].text(at)
            for at in np.flatnonzero(np.isin(np.asarray(table.keys), self._keys)).tolist()
        }

    def _toggle_exclusion(self) -> None:
        names, excluded = self._selected_practices(), set(self._excluded)
        self._exclude(tuple(sorted(excluded - names if names <= excluded else excluded | names)))
