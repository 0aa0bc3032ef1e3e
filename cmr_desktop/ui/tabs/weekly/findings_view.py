"""The update in sentences: the week's answer above the pages, and all of them on their own page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.wording import counted
from cmr_desktop.project.project import Project
from cmr_desktop.records.uploads.findings import Doubt
from cmr_desktop.surveillance.findings import Alerted, Examined, Growth, disease_findings
from cmr_desktop.surveillance.signals import Signal
from cmr_desktop.ui.background_check import BackgroundCheck
from cmr_desktop.ui.tabs.weekly.controller import WeeklyController
from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.fault_notice import FaultNotice
from cmr_desktop.ui.widgets.parts import STRETCH, holder, label, scrolled, stack
from cmr_desktop.ui.widgets.rows import Rows
from cmr_desktop.workflows.update_chapter import about_data, headline

_MOST_ANSWERS = 2

Remedy = tuple[str, Callable[[], object]]


class Findings:
    """`answer` and `page` are for the tab to lay out."""

    def __init__(
        self,
        controller: WeeklyController,
        check: BackgroundCheck,
        show_alert: Callable[[Signal], None],
        show_all: Callable[[], None],
    ) -> None:
        self._controller, self._check = controller, check
        self._show_alert, self._show_all = show_alert, show_all
        self.answer, self.disease, self.data = Rows(gap=3), Rows(gap=3), Rows(gap=3)
        self.faults, self.headline = FaultNotice(check, "weekly"), label()
        self.headline.setMinimumWidth(1)
        sections = (
            *(label("Disease", "heading"), self.disease),
            *(label("The data", "heading"), self.headline, self.faults, self.data),
        )
        self.page = scrolled(holder(stack(*sections, STRETCH, gap=6)))

    def show(self, project: Project) -> None:
        if not (update := project.weekly):
            return
        disease, data = disease_findings(update), about_data(update)
        self.headline.setText(str(headline(update, project.placement)))
        self.disease.show_rows([self._of_disease(each) for each in disease])
        self.data.show_rows([self._of_data(each) for each in data])
        news = [each for each in disease if each.severity is not Severity.DETAIL]
        answers = [self._of_disease(each) for each in news[:_MOST_ANSWERS]]
        self.answer.show_rows([*answers, *self._the_rest(len(news) - len(answers), data)])

    def _the_rest(self, more_news: int, data: list[Finding]) -> list[QWidget]:
        """One line, which gives way to a question that the user must settle."""
        if doubt := next((each for each in data if isinstance(each, Doubt)), None):
            return [self._of_data(doubt)]
        grave = [each for each in data if each.severity < Severity.ANSWER]
        warnings = self._check.warnings.get("weekly", ())
        general = [each.summary for each in warnings if each.alert is None]
        said = [f"{counted(more_news, 'more finding')} about disease."] * bool(more_news)
        if grave or general:
            first, others = str(grave[0]) if grave else general[0], len(grave) + len(general) - 1
            said += [f"In the data: {first}", *[f"And {others:,} more."] * bool(others)]
        if not said:
            return []
        banner = Banner(compact=True)
        banner.say(" ".join(said), "checks", ("See all", self._show_all))
        return [banner]

    def _of_disease(self, finding: Finding) -> QWidget:
        if finding.severity is Severity.DETAIL:
            return label(str(finding), "muted")
        remedy: Remedy | None = None
        if isinstance(finding, Growth):
            remedy = "Show", partial(self._show_alert, finding.signal)
        elif not isinstance(finding, Examined):
            remedy = "See all", self._show_all
        banner = Banner(compact=True)
        banner.say(
            str(finding), "warning" if finding.severity is Severity.ALERT else "note", remedy
        )
        return banner

    def _of_data(self, finding: Finding) -> QWidget:
        if finding.severity >= Severity.ANSWER:
            return label(str(finding), "muted" if finding.severity is Severity.DETAIL else "")
        remedy: Remedy | None = None
        if isinstance(finding, Doubt):
            remedy = "Replace them", partial(self._controller.overrule, finding.qualm)
        for warning in self._check.warnings.get("weekly", ()):
            if isinstance(finding, Alerted) and warning.alert == finding.alert:
                remedy = "See the fault", partial(self._check.fault_requested.emit, warning.entries)
        banner = Banner(compact=True)
        banner.say(str(finding), "checks", remedy)
        return banner
