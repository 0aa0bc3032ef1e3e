"""A chart that can turn into its table, and several tables in one place."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from cmr_desktop.core.drafts import Plot
from cmr_desktop.core.exhibits import Exhibit
from cmr_desktop.core.findings import Finding, Severity, warnings_in
from cmr_desktop.core.tables import Table
from cmr_desktop.core.wording import counted
from cmr_desktop.prediction import exhibits, findings
from cmr_desktop.prediction.exhibits.insides import INFLUENCE
from cmr_desktop.prediction.regression import Regression
from cmr_desktop.prediction.result import OutcomeResult, PredictionRun, Scored, Tested
from cmr_desktop.ui.tabs.prediction.charts import EffectCharts, FigureChart, FunnelChart
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import combo, label, tool_button
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.ui.workspace import Workspace

_LONGEST_CAUTION = 300
_NO_FUNNEL = (
    "A funnel plot needs the outcome, and a column of hospitals, specialties or dates with enough "
    "events in two or more. Other columns can be chosen under Advanced."
)


class ChartPanel(TableView):
    def __init__(self, workspace: Workspace, name: str, chart: FigureChart | EffectCharts) -> None:
        super().__init__(workspace, name)
        self.chart = chart
        self.add_chart(chart)
        self.numbers = tool_button(f"{name} as a table", self._turn, "table")
        self.numbers.setCheckable(True)
        self.bar.insertWidget(self.bar.count() - 1, self.numbers)
        self._turn()

    def show_figure(self, figure: Plot[Table] | None, caption: str) -> None:
        self.caption.setText(caption)
        self.show_table(figure.table if figure else Table("", ()))
        self.numbers.setVisible(figure is not None)
        if figure:
            self.chart.show_figure(figure)
        self.show_chart(figure is not None and not self.numbers.isChecked())
        self.search.hide()

    def _turn(self) -> None:
        self.show_chart(not self.numbers.isChecked())
        self.search.hide()


class FunnelPanel(ChartPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Observed and expected", FunnelChart())
        self.which = combo("Compare by", 14)
        self.bar.insertWidget(0, self.which)
        self.which.activated.connect(self._show)
        self._shown: tuple[PredictionRun, Tested | Scored] | None = None

    def show_funnels(self, run: PredictionRun, owner: Tested | Scored) -> None:
        self._shown = run, owner
        self.which.clear()
        self.which.addItems([f"By {'month' if f.is_by_month else f.column}" for f in owner.funnels])
        self.which.setVisible(bool(owner.funnels))
        self._show()

    def _show(self) -> None:
        if self._shown is None or not self._shown[1].funnels:
            self.show_figure(None, _NO_FUNNEL)
            return
        run, owner = self._shown
        found = owner.funnels[self.which.currentIndex()]
        said = findings.about_funnel(owner.outcome, found)
        basis = f"It counts {counted(int(found.tally.records.sum()), 'record')}"
        is_of_all = (
            isinstance(owner, OutcomeResult)
            and owner.chosen
            and isinstance(owner.models[owner.chosen], Regression)
        )
        basis += ", from both training and testing." if is_of_all else "."
        self.show_figure(exhibits.funnel(run, owner, found).plot(), f"{said} {basis}")


class TableChooser(TableView):
    """Several tables in one place, each with its sentence."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self._offered: Mapping[str, tuple[Exhibit, str]] = {}
        self.which = combo(f"Table of {name.lower()}", 16)
        self.bar.insertWidget(0, self.which)
        self.which.currentIndexChanged.connect(self._show)

    def offer(self, offered: Mapping[str, tuple[Exhibit, str]]) -> None:
        """Each with its caption. The one on show stays so, if it is still offered."""
        self._offered, before = offered, self.which.currentText()
        self.which.blockSignals(True)
        self.which.clear()
        self.which.addItems(list(offered))
        self.which.setCurrentText(before)
        self.which.blockSignals(False)
        self._show()

    def _show(self) -> None:
        exhibit, caption = self._offered[self.which.currentText()]
        table = exhibit.table()
        self.caption.setText(caption if table.fields else "This comparison has no such table.")
        shaded = (field for field in table.fields if field.heading == INFLUENCE)
        self.show_table(table, heat={f.heading: float(f.values.max(initial=0)) for f in shaded})


def advise(banner: Banner, parent: QWidget, said: list[Finding]) -> None:
    """The gravest cautions, with a button for the rest."""
    if not (found := warnings_in(said)):
        banner.clear()
        return
    cautions = list(map(str, found))
    shown = cautions[:]
    while len(shown) > 1 and len(" ".join(shown)) > _LONGEST_CAUTION:
        shown.pop()

    def list_all() -> None:
        FormDialog(parent, "Notes", *map(label, cautions), verb=None).open()

    more = (f"All {len(cautions)} notes…", list_all) if shown != cautions else None
    banner.say(
        " ".join(shown), "note" if found[0].severity is Severity.CAUTION else "warning", more
    )
