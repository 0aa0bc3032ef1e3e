"""The key to the scatter's colours."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from cmr_desktop.ui.scatter.scene import Legend
from cmr_desktop.ui.theme import colours
from cmr_desktop.ui.widgets.parts import tooltip

_WIDEST = 175
_SWATCH = 16


class LegendView(QWidget):
    """Hidden when there is nothing to explain."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Legend")
        self.show_legend(Legend())

    def show_legend(self, legend: Legend) -> None:
        self.lines = [line for line in (("", legend.title), *legend.entries) if line[1]]
        texts = [text for _, text in self.lines]
        widest = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
        self.setFixedWidth(min(widest + _SWATCH + 2, _WIDEST))
        self.setToolTip(tooltip("\n".join(texts)))
        self.setAccessibleDescription(", ".join(texts))
        self.setHidden(not texts)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics = self.fontMetrics()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for at, (colour, text) in enumerate(self.lines):
                top, left = at * (metrics.height() + 3), _SWATCH * bool(colour)
                if colour:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(colour))
                    painter.drawEllipse(QPointF(6, top + metrics.height() / 2), 5, 5)
                painter.setPen(QColor(colours().text if colour else colours().muted))
                fitted = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - left)
                painter.drawText(left, top + metrics.ascent(), fitted)
