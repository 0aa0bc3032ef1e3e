"""Asking how to read a column that fits two conventions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QRadioButton, QWidget

from cmr_desktop.core.wording import quoted
from cmr_desktop.records.choices import Choices
from cmr_desktop.records.dataset import ColumnType
from cmr_desktop.records.extract import Extract
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import label

DATE_ORDERS = {
    "dmy": "Day first: 01/02/2016 is 1 February",
    "mdy": "Month first: 01/02/2016 is 2 January",
}
DECIMAL_MARKS = {
    "point": "Decimal point: 1.250 is one and a quarter",
    "comma": "Decimal comma: 1,250 is one and a quarter",
}


class QuestionDialog(FormDialog):
    answered = Signal(Choices)

    def __init__(self, extract: Extract, parent: QWidget) -> None:
        column_type = extract.undecided[0].column.type
        self._names = dict.fromkeys(
            c.spread_from or c.name for c in extract.undecided if c.column.type is column_type
        )
        self._choices = extract.choices
        if column_type is ColumnType.DATE:
            self._setting, answers, title = "dates", DATE_ORDERS, "Which comes first?"
        else:
            self._setting, answers, title = "decimal", DECIMAL_MARKS, "Which is the decimal mark?"
        self.answers = {value: QRadioButton(text) for value, text in answers.items()}
        next(iter(self.answers.values())).setChecked(True)
        about = label(f"The {column_type}s in {quoted(self._names)} can be read in two ways.")
        super().__init__(parent, title, about, *self.answers.values(), verb="Continue")
        self.accepted.connect(self._answer)

    def _answer(self) -> None:
        answer = next(value for value, option in self.answers.items() if option.isChecked())
        choices = self._choices
        for name in self._names:
            choices = choices.with_column(name, **{self._setting: answer})
        self.answered.emit(choices)
