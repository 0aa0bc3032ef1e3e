"""What the side panels share: drop-down buttons, and lists of steps that can be removed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QWidget

from cmr_desktop.ui.theme import icon
from cmr_desktop.ui.widgets.parts import holder, label, row, stack, tool_button


def menu_button(text: str, fill: Callable[[QMenu], None], icon_name: str = "") -> QPushButton:
    """A button whose menu is made afresh each time that it opens."""
    widget = QPushButton(text)
    if icon_name:
        widget.setIcon(icon(icon_name))
    menu = QMenu(widget)

    def refill() -> None:
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    widget.setMenu(menu)
    return widget


def offer(menu: QMenu, text: str, action: Callable[[], object], obstacle: str = "") -> None:
    """Add an entry that, where it cannot be used, says why."""
    entry = menu.addAction(as_caption(f"{text} ({obstacle})" if obstacle else text), action)
    entry.setEnabled(not obstacle)


def as_caption(text: str) -> str:
    """Text for a button or menu, where Qt would read & as a shortcut."""
    return " ".join(text.split()).replace("&", "&&")


class Rows(QWidget):
    """A list of widgets that is replaced whole."""

    def __init__(self, gap: int = 2) -> None:
        super().__init__()
        self.items: list[QWidget] = []
        self._layout = stack(gap=gap)
        self.setLayout(self._layout)

    def show_rows(self, items: list[QWidget]) -> None:
        for item in self.items:
            item.hide()
            item.deleteLater()
        self.items = items
        previous: QWidget = self
        for item in items:
            self._layout.addWidget(item)
            # New widgets would otherwise come last of all in the keyboard's order.
            for control in item.findChildren(QAbstractButton):
                QWidget.setTabOrder(previous, control)
                previous = control
        self.setVisible(bool(items))


def step_row(text: str, remove: Callable[[], None], count: str = "") -> QWidget:
    sentence, number = label(text), label(count, "muted", wrap=False)
    sentence.setMinimumWidth(1)
    number.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    closer = tool_button("Remove", remove, "close")
    closer.setAccessibleName(f"Remove: {text}")
    layout = row(sentence, number, closer, gap=6)
    layout.setStretch(0, 1)
    return holder(layout)
