"""The first page: each answer, the chart of the leading one, and every warning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cmr_desktop.core.chapters import Heading
from cmr_desktop.reports.contents import Placed
from cmr_desktop.reports.document import (
    Answer,
    Block,
    Bullets,
    Chart,
    Document,
    Facts,
    Note,
    Notice,
    Section,
)
from cmr_desktop.reports.parts import Part

_FULL_CHART, _SMALLEST_CHART = 200, 130  # heights in points


@dataclass(frozen=True, eq=False)
class FirstPage:
    findings: dict[Part, int]  # how many of each part's further findings it has
    leader: Part | None
    chart: Chart | None
    about_data: Sequence[str]  # warnings that stand whichever parts the report has
    reading: str
    is_crowded: bool = False

    @cached_property
    def section(self) -> Section:
        blocks: list[Block] = []
        of_data = next((part for part in self.findings if part.is_background), None)
        for at, (part, count) in enumerate(self.findings.items()):
            further = part.findings[:count]
            if at and self.is_crowded:
                blocks.append(Facts([(part.title, " ".join([*part.answers, *further]))]))
            elif at and part.is_background:
                blocks += [Heading(part.title), Bullets([*part.answers, *further])]
            else:
                blocks += [Heading(part.title), *map(Answer, part.answers)]
                blocks += [Bullets(further)] if further else []
            blocks += map(Notice, part.warnings)
            blocks += map(Notice, self.about_data if part is of_data else ())
            if self.chart and part is self.leader:
                blocks.append(self.chart)
        if self.about_data and not of_data:
            blocks += [Heading("The data"), *map(Notice, self.about_data)]
        return Section("Findings", [*blocks, Note(self.reading)])


def first_page(
    heading: Document, placed: dict[Part, Placed], about_data: Sequence[str], reading: str
) -> FirstPage:
    """Further findings give way to the chart, and the chart to the warnings."""
    from cmr_desktop.reports.formats.pdf import room_on_first_page  # it is slow to import

    def has_room(page: FirstPage, for_chart: float) -> bool:
        room = room_on_first_page(replace(heading, sections=[page.section]))
        return room >= (for_chart if page.chart else 0)

    parts = sorted(placed, key=lambda part: part.is_background)
    charts = ((p, block) for p in parts for block in placed[p].printed if isinstance(block, Chart))
    leader, chart = next(charts, (None, None))
    page = FirstPage(dict.fromkeys(parts, 0), leader, chart, about_data, reading)
    if not has_room(page, _SMALLEST_CHART):
        page = replace(page, is_crowded=True)
        return page if has_room(page, _SMALLEST_CHART) else replace(page, chart=None)
    # The parts take turns.
    for at in range(max((len(part.findings) for part in parts), default=0)):
        for part in parts:
            if page.findings[part] == at < len(part.findings):
                fuller = replace(page, findings=page.findings | {part: at + 1})
                page = fuller if has_room(fuller, _FULL_CHART) else page
    return page
