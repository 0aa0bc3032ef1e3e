"""The frame of every dialog. It stays open, and says why, until what was typed can be used."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.parts import Item, button, digit_width, stack
from cmr_desktop.ui.widgets.tab_order import move_focus


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, *body: Item, verb: str | None = "OK") -> None:
        """With no `verb`, there is nothing to accept, and it can only be closed."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Cancel if verb else kinds.Close)
        if verb:
            self.ok = button(verb, primary=True)
            self.buttons.addButton(self.ok, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.banner = Banner()
        layout = stack(*body, self.banner, self.buttons, gap=10)
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.setMinimumWidth(60 * digit_width(self))

    def objection(self) -> str:
        """Why the dialog cannot be accepted, if it cannot."""
        return ""

    def accept(self) -> None:
        if objection := self.objection():
            self.banner.problem(objection)
        else:
            super().accept()

    def open(self) -> None:
        if not self.focusWidget():
            move_focus(self)
        super().open()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.LayoutRequest and self.isVisible():
            # Qt does not make a window taller for wrapped text.
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return super().event(event)
