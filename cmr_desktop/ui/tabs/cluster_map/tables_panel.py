"""The tables under the scatter: Clusters, Entropy, Episode type and Records."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QTabWidget

from cmr_desktop.clustermap.entropy import COLOUR_LEVELS, SUM
from cmr_desktop.clustermap.episodes import MISSING_SHARE, by_practice
from cmr_desktop.clustermap.findings import drivers_sentence, episode_sentence
from cmr_desktop.clustermap.run import MapRun
from cmr_desktop.core.tables import Table
from cmr_desktop.core.wording import counted
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.tabs.cluster_map.controller import MapController
from cmr_desktop.ui.tabs.cluster_map.episode_dialog import EpisodeDialog
from cmr_desktop.ui.tabs.cluster_map.palettes import EPISODE_COLOURS
from cmr_desktop.ui.widgets.charts import FitChart, PieCharts
from cmr_desktop.ui.widgets.deferred import Deferred
from cmr_desktop.ui.widgets.frames import add_page
from cmr_desktop.ui.widgets.parts import button, combo, tool_button
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.workflows.mapping import change_episodes

_ENTROPY_VIEWS = ("Heat map", "Drivers", *(f"Figure 5: {name}" for name in COLOUR_LEVELS))
_EPISODE_VIEWS = ("By cluster", "By system", "By practice", "Archetypes")
_EMPTY = Table("", ())


class TablesPanel(QTabWidget):
    """Only the page in view is filled, so a change of mesh costs one table and not four."""

    def __init__(self, controller: MapController) -> None:
        super().__init__()
        self._controller = controller
        self._choosing_records = False
        self.tabBar().setAccessibleName("Tables")
        self.clusters, self.entropy, self.episodes, self.records = self._views = tuple(
            TableView(controller.workspace, name)
            for name in ("Clusters", "Entropy", "Episode type", "Records")
        )
        self.entropy_view, self.episode_view = combo("Entropy view", 17), combo("Episode view", 10)
        self.values_button = button("Values…", self._edit_episode_values)
        self.values_button.setToolTip("Choose the Episode column, and what its values mean")
        self.figure = Deferred(self._make_figure)
        self.pies = PieCharts(dict(EPISODE_COLOURS.items()))
        for view, chooser, names, chart in (
            (self.entropy, self.entropy_view, _ENTROPY_VIEWS, self.figure),
            (self.episodes, self.episode_view, _EPISODE_VIEWS, self.pies),
        ):
            chooser.addItems(names)
            chooser.currentIndexChanged.connect(self._fill)
            view.bar.insertWidget(1, chooser)
            view.add_chart(chart)
        self.episodes.bar.insertWidget(2, self.values_button)
        for view in self._views:
            add_page(self, view.grid.accessibleName(), view)
        for view in self._views[:3]:
            view.keys_chosen.connect(controller.select_clusters)
            view.key_activated.connect(controller.fly_to_cluster)
        self.records.rows_chosen.connect(self._choose_records)
        self.records.grid.activated.connect(controller.flight_requested)
        self.expand = tool_button("Give the tables the whole tab", lambda: None, "expand")
        self.expand.setCheckable(True)
        self.setCornerWidget(self.expand)

        self.currentChanged.connect(self._fill)
        controller.run_changed.connect(self._fill)
        controller.selection_changed.connect(self._follow_selection)
        self._fill()

    def _make_figure(self) -> FitChart:
        chart = FitChart("Summed entropy in the records (bits)", "On the map (bits)")
        chart.key_clicked.connect(lambda number: self._controller.select_clusters([number]))
        return chart

    def _fill(self) -> None:
        if run := self._controller.run:
            fillers = (
                self._fill_clusters,
                self._fill_entropy,
                self._fill_episodes,
                self._fill_records,
            )
            fillers[self.currentIndex()](run)
            self._mark_selection()

    def _fill_clusters(self, run: MapRun) -> None:
        self.clusters.caption.setText("Double-click a cluster to fly to it.")
        self.clusters.show_table(run.clusters_table)

    def _fill_entropy(self, run: MapRun) -> None:
        entropies, at = run.entropies, self.entropy_view.currentIndex()
        self.entropy.show_chart(at > 1)
        if at == 0:
            table = entropies.table
            totals = {h: float(table[h].values.max()) for h in (SUM, *COLOUR_LEVELS)}
            self.entropy.caption.setText(
                "Shannon entropy, in bits. 0 means that all of a cluster’s records agree."
            )
            self.entropy.show_table(table, heat=entropies.overall | totals)
        elif at == 1:
            self.entropy.caption.setText(drivers_sentence(run))
            self.entropy.show_table(entropies.drivers)
        else:
            figure = list(entropies.comparisons.values())[at - 2].figure
            self.entropy.caption.setText(figure.description)
            self.entropy.show_table(figure.table)
            self.figure.content.show_figure(figure)

    def _fill_episodes(self, run: MapRun) -> None:
        episodes, view = run.episodes, self.episode_view.currentText()
        sentence, jobs = episode_sentence(run), self._controller.workspace.jobs

        def show(table: Table | None, needed: str = "") -> None:
            lacking = f"No column has the {needed} role. Give one that role on the Data tab."
            self.episodes.caption.setText(lacking if table is None else sentence)
            self.episodes.show_table(table or _EMPTY, heat={MISSING_SHARE: 1})

        jobs.cancel_short(self)
        self.episode_view.setVisible(bool(episodes))
        self.episodes.show_chart(bool(episodes) and view == "Archetypes")
        if episodes is None:
            sentence += " Choose one under Values."
            show(_EMPTY)
        elif view == "By practice":
            sentence = "Those to follow up come first. A share of few records counts for less."
            job = Job(
                lambda _: by_practice(run.map.dataset, episodes), partial(show, needed="Practice")
            )
            jobs.start_short(self, job)
        elif view == "By system":
            show(episodes.by_system, "System")
        elif view == "Archetypes":
            self.pies.show_figure(episodes.archetypes)
            show(episodes.archetypes.table)
        else:
            show(episodes.by_cluster)

    def _fill_records(self, run: MapRun) -> None:
        selection, total = self._controller.selection, counted(len(run.map.dataset), "record")
        self.records.caption.setText(
            f"The {len(selection.rows):,} selected, of {total}." if selection else f"All {total}."
        )
        self.records.show_table(run.records_table, selection.rows if selection else None)

    def _follow_selection(self) -> None:
        if self._views[self.currentIndex()] is not self.records:
            self._mark_selection()
        elif not self._choosing_records:
            self._fill()

    def _mark_selection(self) -> None:
        selection = self._controller.selection
        numbers = selection.clusters if selection else ()
        self._views[self.currentIndex()].select_keys(numbers)
        if self.entropy_view.currentText().startswith("Figure"):
            self.figure.content.select_keys(numbers)

    def _choose_records(self, rows: np.ndarray) -> None:
        # The table would otherwise shrink to the very rows being chosen from it.
        self._choosing_records = True
        self._controller.select_records(rows)
        self._choosing_records = False

    def _edit_episode_values(self) -> None:
        if (shown := self._controller.run) is None:
            return
        dialog = EpisodeDialog(shown.map.dataset, shown.episode_settings, self)

        def apply() -> None:
            settings = dialog.settings
            self._controller.revise(
                "Change the Episode values", lambda run, _: change_episodes(run, settings)
            )

        dialog.accepted.connect(apply)
        dialog.open()
