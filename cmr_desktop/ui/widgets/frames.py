"""The arrangement that every tab shares: settings on the left, and results or an invitation."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QTabWidget, QWidget

from cmr_desktop.ui.widgets.parts import (
    GAP,
    STRETCH,
    Item,
    button,
    card,
    digit_width,
    holder,
    label,
    row,
    scrolled,
    stack,
)

_SIDE_WIDTH = 40  # in digits' widths, so that it follows the font
OPEN_EXTRACT = "Open an extract…"
OPEN_DEMO = "Open the synthetic demo"
OPEN_FIRST = "First open an extract, or the synthetic demo."
NO_EXTRACT = "Open an extract on the Data tab first."


def side_panel(*items: Item) -> QWidget:
    """It scrolls where the window is short."""
    side = scrolled(holder(stack(card(stack(*items)))))
    side.setFixedWidth(side_width(side))
    return side


def side_width(widget: QWidget) -> int:
    return _SIDE_WIDTH * digit_width(widget)


def tab_layout(side: QWidget, *main: QWidget, filling: QWidget) -> QBoxLayout:
    """Of the `main` widgets, one above another, `filling` takes the room that is spare."""
    column = stack(*main, gap=6)
    column.setStretchFactor(filling, 1)
    layout = row(side, column)
    layout.setContentsMargins(GAP, GAP, GAP, 0)
    return layout


def add_page(tabs: QTabWidget, title: str, page: QWidget) -> None:
    content = holder(stack(page))
    content.setContentsMargins(0, GAP, 0, 0)
    tabs.addTab(content, title)


class Invitation(QWidget):
    """What an empty tab says: what it is for, and what to do first."""

    def __init__(self, title: str, purpose: str) -> None:
        super().__init__()
        self.next_step, self._offers = label(look="muted"), row()
        texts = label(title, "title"), label(purpose), self.next_step
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = holder(stack(*texts, row(STRETCH, self._offers, STRETCH), gap=12))
        middle.setMaximumWidth(2 * side_width(self))
        across = row(STRETCH, middle, STRETCH)
        across.setStretchFactor(middle, 100)
        self.setLayout(stack(STRETCH, across, STRETCH))

    def offer(self, text: str, action: Callable[[], object], icon_name: str = "") -> QWidget:
        """The first is the obvious one."""
        self._offers.addWidget(made := button(text, action, icon_name, not self._offers.count()))
        return made
