"""Menus, and buttons that drop one down."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton

from cmr_desktop.ui.widgets.parts import button


def add_action(
    menu: QMenu, text: str, slot: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    action.triggered.connect(lambda: slot())
    return action


def offer(menu: QMenu, text: str, action: Callable[[], object], obstacle: str = "") -> None:
    """Add an entry that, where it cannot be used, says why."""
    caption = as_caption(f"{text} ({obstacle})" if obstacle else text)
    add_action(menu, caption, action).setEnabled(not obstacle)


def menu_button(text: str, fill: Callable[[QMenu], None], icon_name: str = "") -> QPushButton:
    """A button whose menu is made afresh each time that it opens."""
    widget = button(text, icon_name=icon_name)
    menu = QMenu(widget)

    def refill() -> None:
        for inner in menu.findChildren(QMenu):
            inner.deleteLater()
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    widget.setMenu(menu)
    return widget


def as_caption(text: str) -> str:
    """Text for a button or menu, where Qt would read & as a shortcut."""
    return " ".join(text.split()).replace("&", "&&")
