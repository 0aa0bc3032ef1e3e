"""A figure by week: one line with its band, or a line for each group."""

from collections.abc import Collection

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from cmr_desktop.core.tables import Figure
from cmr_desktop.ui.scatter.legend import LegendView
from cmr_desktop.ui.scatter.scene import Legend
from cmr_desktop.ui.theme import CATEGORIES, colours
from cmr_desktop.ui.widgets.charts import Chart

_MOST_TICKS = 5
_MOST_MARKED = 60
_SYMBOLS = "ostd+xp"  # so that colour is not the only signal


class WeekChart(Chart):
    """`legend` is for the owner to put beside it."""

    def __init__(self, name: str, percent: bool = False) -> None:
        super().__init__(name)
        self.legend = LegendView()
        self._shown: tuple[Figure, np.ndarray | None, Collection[int]] | None = None
        self.setLabels(left=name)
        self.getAxis("left").setScale(100 if percent else 1)

    def show_figure(
        self, figure: Figure, rows: np.ndarray | None = None, alerts: Collection[int] = ()
    ) -> None:
        """Of only these `rows`, if given. `alerts` are weeks to flag."""
        self._shown = figure, rows, alerts
        table, theme = figure.table, colours()
        week, second = table[figure.x], table.fields[1]
        assert week.label_order is not None and week.labels is not None
        x, y = week.label_order[week.values], table[figure.y[0]].values
        rows = np.arange(len(table)) if rows is None else rows
        self.clear()
        self.setAccessibleDescription(figure.description)
        if second.labels is None:
            entries = self._draw_band(figure, x, np.isin(x, list(alerts)))
        else:
            sizes = np.bincount(second.values[rows], table["Records"].values[rows])
            groups = np.sort(
                np.argsort(-sizes, stable=True)[: min(np.count_nonzero(sizes), len(CATEGORIES))]
            )
            entries = []
            for group, colour, symbol in zip(groups, CATEGORIES, _SYMBOLS, strict=False):
                own = rows[second.values[rows] == group]
                self._draw_line(x[own], y[own], colour, symbol, [colour] * len(own))
                entries.append((colour, second.text(own[0])))
            if np.count_nonzero(sizes) > len(groups):
                entries.append(("", "The largest are drawn"))
        self.legend.show_legend(Legend("", tuple(entries)))
        ticks = list(zip(week.label_order.tolist(), week.labels.to_pylist(), strict=True))
        self.getAxis("bottom").setTicks([ticks[:: -(-len(ticks) // _MOST_TICKS)]])
        highest = max(np.nanmax(table[name].values[rows], initial=0) for name in figure.y)
        self.setRange(xRange=(ticks[0][0] - 0.5, ticks[-1][0] + 0.5), yRange=(0, highest or 1))
        self.getAxis("left").setLabel(self.accessibleName(), color=theme.muted)

    def redraw(self) -> None:
        if self._shown:
            self.show_figure(*self._shown)

    def _draw_band(
        self, figure: Figure, x: np.ndarray, is_alert: np.ndarray
    ) -> list[tuple[str, str]]:
        theme, table = colours(), figure.table
        y, low, high = (table[name].values for name in figure.y)
        self.addItem(
            pg.FillBetweenItem(
                pg.PlotCurveItem(x, low), pg.PlotCurveItem(x, high), QColor(theme.selection)
            )
        )
        is_part = table["Note"].matches("Part week")
        self._draw_line(
            x, y, theme.accent, "o", [theme.surface if part else theme.accent for part in is_part]
        )
        flagged = np.where(np.isnan(y), high, y)[is_alert]
        self.addItem(
            pg.ScatterPlotItem(
                x[is_alert], flagged, symbol="t1", size=15, pen=None, brush=theme.problem_text
            )
        )
        return [
            (theme.accent, "Estimate"),
            (theme.selection, "Bounds"),
            ("", "▲ Alert" * bool(is_alert.any())),
            ("", "Hollow: part week" * bool(is_part.any())),
        ]

    def _draw_line(
        self, x: np.ndarray, y: np.ndarray, colour: str, symbol: str, fills: list[str]
    ) -> None:
        if np.isnan(y).all():
            return
        self.plot(
            x, y, pen={"color": colour, "width": 2 if len(x) <= _MOST_MARKED else 1}, antialias=True
        )
        last = slice(-_MOST_MARKED, None)
        self.addItem(
            pg.ScatterPlotItem(
                x[last],
                y[last],
                symbol=symbol,
                size=7,
                pen=colour,
                brush=fills[last],
                antialias=True,
            )
        )
