"""Weekly incidence of one condition, with what was expected and its alerts, past and present."""

from PySide6.QtWidgets import QWidget

from cmr_desktop.core.drafts import Plot
from cmr_desktop.core.tables import Table
from cmr_desktop.surveillance.exhibits import standing
from cmr_desktop.surveillance.findings import people_of
from cmr_desktop.surveillance.incidence import Breakdown, breakdowns, incidence
from cmr_desktop.surveillance.result import Update
from cmr_desktop.surveillance.signals import Signal
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.tabs.weekly.week_chart import WeekChart
from cmr_desktop.ui.widgets.parts import button, combo, fill, holder, label, row, stack
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.ui.workspace import Workspace

_MOST_OFFERED = 1000


class IncidencePage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._jobs = workspace.jobs
        self._update: Update | None = None
        self._alerts: dict[str, Signal] = {}  # by whom they are about
        self.condition, self.breakdown = combo("Condition", 28), combo("Break down by", 24)
        self.chart, self.table = (
            WeekChart("Weekly incidence"),
            TableView(workspace, "Weekly incidence"),
        )
        self.table.add_chart(holder(row(self.chart, self.chart.legend, gap=2)))
        self.table.show_chart(True)
        self.numbers_button = button("Table")
        self.numbers_button.setCheckable(True)
        self.numbers_button.toggled.connect(lambda is_on: self.table.show_chart(not is_on))
        self.condition.activated.connect(lambda: self._offer(self.breakdown.currentText()))
        self.breakdown.activated.connect(self._draw)
        for chooser in (self.condition, self.breakdown):
            workspace.emptied.connect(chooser.clear)
        choosers = self.condition, label("for", wrap=False), self.breakdown, self.numbers_button
        self.table.bar.insertLayout(0, row(*choosers, gap=6))
        self.setLayout(stack(self.table))

    def show_update(self, update: Update) -> None:
        """The condition that was on show stays, unless a new upload has an alert about another."""
        assert update.cases
        names, before = update.cases.conditions.names, self._update
        is_news = update.disease and not (before and before.records is update.records)
        shown = names[update.disease[0].condition] if is_news else self.condition.currentText()
        self._update, breakdown = update, self.breakdown.currentText()
        offered = *range(min(len(names), _MOST_OFFERED)), *(s.condition for s in update.signals)
        fill(self.condition, {**{at: names[at] for at in offered}, None: "All records"}, 0)
        self.condition.setCurrentText(shown)
        self._offer(breakdown)

    def show_alert(self, alert: Signal) -> None:
        assert self._update and self._update.cases
        self.condition.setCurrentIndex(self.condition.findData(alert.condition))
        self._offer(people_of(alert, self._update.cases))

    def _offer(self, chosen: str) -> None:
        """Each breakdown, and then the people of each of the condition's alerts."""
        assert self._update and self._update.cases
        cases = self._update.cases
        own = (s for s in self._update.signals if s.condition == self.condition.currentData())
        self._alerts = {people: each for each in own if (people := people_of(each, cases))}
        fill(self.breakdown, [*(each.value for each in breakdowns(cases)), *self._alerts], chosen)
        self._draw()

    def _draw(self) -> None:
        if not ((update := self._update) and (cases := update.cases)):
            return
        condition, chosen = self.condition.currentData(), self.breakdown.currentText()
        alert = self._alerts.get(chosen)

        def show(plot: Plot[Table]) -> None:
            own = (each for each in update.signals if each.condition == condition)
            own = (each for each in own if not alert or people_of(each, cases) == chosen)
            # Of a week's several rises, the gravest that stands is marked.
            ranked = sorted(own, key=lambda s: (update.note_on(s).is_dismissed, s.level))
            marks = {each.week: standing(update, each) for each in reversed(ranked)}
            self.chart.show_plot(plot, cases.calendar, marks)
            self.table.show_table(plot.table)
            self.table.grid.scrollToBottom()

        by = Breakdown.NONE if alert else Breakdown(chosen)
        exhibit = incidence(update, condition, by, alert)
        self._jobs.start_short(self, Job(lambda _: exhibit.plot(), show))
