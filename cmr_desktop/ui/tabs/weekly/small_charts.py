"""Recent weeks, in a small chart for each group.

They are painted directly, since nine of pyqtgraph's take a tenth of a second to draw.
"""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QToolTip, QWidget

from cmr_desktop.core import week_axis
from cmr_desktop.core.drafts import Plot
from cmr_desktop.core.tables import Table
from cmr_desktop.ui.theme import colours, tinted
from cmr_desktop.ui.widgets.charts import round_step
from cmr_desktop.ui.widgets.parts import holder, label, stack, tooltip

MOST_PANELS = 9
_LABEL_ROOM = 1.7  # times a label's own width
_GAP = 4
_Side = Qt.AlignmentFlag


def labels_that_fit(chart: QWidget, width: float) -> int:
    return max(int(width // (_LABEL_ROOM * chart.fontMetrics().horizontalAdvance("W48"))), 1)


class SmallCharts(QWidget):
    """All have one scale. Each is headed by its group and its latest figure."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        self.panels: list[tuple[QWidget, QLabel, Panel]] = []

    def show_plot(self, plot: Plot[Table] | None) -> None:
        while self.panels:
            cell, _, _ = self.panels.pop()
            self._grid.removeWidget(cell)
            cell.hide()
            cell.deleteLater()
        if plot is None:
            return
        values, highs = plot.table[plot.y[0]], plot.table[plot.y[2]]
        drawn = week_axis.panels(plot.table[plot.group].texts(), values.values, MOST_PANELS)
        for at, (name, rows) in enumerate(drawn.items()):
            heading = label(f"{name}: {values.text(rows[-1]) or 'none'}", "strong", wrap=False)
            heading.setMinimumWidth(1)
            top = week_axis.panels_top(values.values, highs.values, drawn.values())
            chart = Panel(plot, rows, top)
            chart.setAccessibleName(heading.text())
            layout = stack(heading, chart, gap=0)
            layout.setStretch(1, 1)
            self.panels.append((cell := holder(layout), heading, chart))
            self._grid.addWidget(cell, *divmod(at, 2 if len(drawn) <= 6 else 3))
            cell.show()  # a layout would leave that to its next turn


class Panel(QWidget):
    """Pointing at a week gives that week's row."""

    def __init__(self, plot: Plot[Table], rows: np.ndarray, top: float) -> None:
        super().__init__()
        self._table, self._rows, self._top = plot.table, rows, top
        weeks = plot.table[plot.x].texts()
        places = week_axis.weeks_back(weeks)
        self._last_week, self._first_place, self._x = weeks[-1], int(places.min()), places[rows]
        self._y, self._low, self._high = (plot.table[name].values[rows] for name in plot.y)
        self.setMinimumSize(60, 70)
        self._area = QRectF()  # within the axes

    def week_labels(self) -> list[tuple[float, str]]:
        """Each with its middle, in pixels."""
        most = labels_that_fit(self, self._area.width())
        ticks = week_axis.ticks(self._last_week, 0, self._first_place, 0, most)
        return [(self._point(place, 0).x(), text) for place, text in ticks]

    def describe(self, across: float) -> str:
        nearest = np.argmin([abs(self._point(x, 0).x() - across) for x in self._x])
        return self._table.describe(self._rows[nearest])

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self.describe(event.x())), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        left = max(metrics.horizontalAdvance(text) for _, text in self._levels()) + 2 * _GAP
        self._area = QRectF(self.rect()).adjusted(left, line / 2, -1, -2 * line - _GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        accent = colours().accent
        with QPainter(self) as painter:
            self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self._area.adjusted(0, 0, 0, _GAP))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tinted(accent, 0.24))
            for run in week_axis.unbroken(self._x, self._low):
                outline = self._path(run, self._low) + self._path(run[::-1], self._high)
                painter.drawPolygon(QPolygonF(outline))
            painter.setBrush(QColor(accent))
            if not np.isnan(self._y[-1]):
                painter.drawEllipse(self._point(self._x[-1], self._y[-1]), 3.5, 3.5)
            painter.setPen(QPen(QColor(accent), 1.6))
            for run in week_axis.unbroken(self._x, self._y):
                painter.drawPolyline(self._path(run, self._y))

    def _paint_axes(self, painter: QPainter) -> None:
        area, line = self._area, self.fontMetrics().height()
        painter.setPen(QColor(colours().border))
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        painter.setPen(QColor(colours().muted))
        for level, text in self._levels():
            box = QRectF(0, self._point(0, level).y() - line / 2, area.left() - _GAP, line)
            painter.drawText(box, _Side.AlignRight, text)
        for middle, text in self.week_labels():
            box = QRectF(middle - 2 * line, area.bottom() + _GAP, 4 * line, 2 * line)
            painter.drawText(box, _Side.AlignHCenter, text)

    def _levels(self) -> list[tuple[float, str]]:
        most = min(max(self.height() // (2 * self.fontMetrics().height()) - 1, 2), 4)
        levels = np.arange(0, self._top, round_step(self._top, most))
        return [(level, f"{level:,.8g}") for level in levels.tolist()]

    def _point(self, place: float, value: float) -> QPointF:
        """There is room after the last week for half of its label."""
        area, spare = self._area, self.fontMetrics().horizontalAdvance("W48") / 2
        share = (place - self._first_place + 0.5) / (0.5 - self._first_place)
        across = area.left() + share * (area.width() - spare)
        return QPointF(across, area.bottom() - area.height() * value / self._top)

    def _path(self, run: np.ndarray, values: np.ndarray) -> list[QPointF]:
        return [self._point(self._x[at], values[at]) for at in run]
