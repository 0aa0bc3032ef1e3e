"""Asking how to read a column that fits two conventions."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QRadioButton, QWidget

from cmr_desktop.records.choices import Choices
from cmr_desktop.records.dataset import ColumnType
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.wording import quoted
from cmr_desktop.ui.widgets.parts import STRETCH, button, label, row, stack

DATE_ORDERS = {
    "dmy": "Day first: 01/02/2016 is 1 February",
    "mdy": "Month first: 01/02/2016 is 2 January",
}
DECIMAL_MARKS = {
    "point": "Decimal point: 1.250 is one and a quarter",
    "comma": "Decimal comma: 1,250 is one and a quarter",
}


class QuestionDialog(QDialog):
    answered = Signal(Choices)

    def __init__(self, extract: Extract, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        column_type = extract.undecided[0].column.type
        self._names = dict.fromkeys(
            c.spread_from or c.name for c in extract.undecided if c.column.type is column_type
        )
        self._choices = extract.choices
        if column_type is ColumnType.DATE:
            self._setting, answers, title = "dates", DATE_ORDERS, "Which comes first?"
        else:
            self._setting, answers, title = "decimal", DECIMAL_MARKS, "Which is the decimal mark?"
        self.setWindowTitle(title)
        self.answers = {value: QRadioButton(text) for value, text in answers.items()}
        next(iter(self.answers.values())).setChecked(True)
        self.ok = button("Continue", self._answer, primary=True)
        self.ok.setDefault(True)
        layout = stack(
            label(title, "heading"),
            label(f"The {column_type}s in {quoted(self._names)} can be read in two ways."),
            *self.answers.values(),
            row(STRETCH, button("Cancel", self.reject), self.ok),
            gap=10,
        )
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        self.setMinimumWidth(420)

    def _answer(self) -> None:
        answer = next(value for value, option in self.answers.items() if option.isChecked())
        choices = self._choices
        for name in self._names:
            choices = choices.with_column(name, **{self._setting: answer})
        self.accept()
        self.answered.emit(choices)
