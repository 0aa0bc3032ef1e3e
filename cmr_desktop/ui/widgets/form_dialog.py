"""A dialog that stays open, and says why, until what was typed can be used."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from cmr_desktop.ui.widgets.banner import Banner
from cmr_desktop.ui.widgets.parts import Item, digit_width, stack


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, *body: Item, close_only: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Close if close_only else kinds.Ok | kinds.Cancel)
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
