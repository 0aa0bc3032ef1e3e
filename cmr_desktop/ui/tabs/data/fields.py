"""The fields that the Data tab's dialogs share."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QDate, QSize, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDateEdit,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from cmr_desktop.core.errors import InputError
from cmr_desktop.records.choices import CodeList
from cmr_desktop.records.clinical_codes import split_codes
from cmr_desktop.records.dataset import ColumnType, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.lookups import read_code_list
from cmr_desktop.records.meaning.dates import as_date, as_days
from cmr_desktop.records.reading.files import SUFFIXES
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.tabs.data.step_dialog import Incomplete, StepDialog
from cmr_desktop.ui.widgets.parts import STRETCH, button, row

FILE_TYPES = f"Tables ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"


def ask_for_file(parent: QWidget, title: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, "", FILE_TYPES)
    return Path(name) if name else None


def column_names(
    extract: Extract, column_type: ColumnType | None = None, first: Role | None = None
) -> list[str]:
    """The columns that may be analysed, starting with any that have the role `first`."""
    columns = [c for c in extract.dataset.columns if column_type in (None, c.type)]
    return [column.name for column in sorted(columns, key=lambda c: c.role is not first)]


def choice_box(options: Iterable[str] | Mapping[Any, str], chosen: object = None) -> QComboBox:
    """A drop-down list of texts, or of values by their texts. `currentData` gives the value."""
    box = QComboBox(maxVisibleItems=18, minimumContentsLength=16)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    fill(box, options, chosen)
    return box


def fill(box: QComboBox, options: Iterable[str] | Mapping[Any, str], chosen: object = None) -> None:
    box.clear()
    for value in options:
        box.addItem(options[value] if isinstance(options, Mapping) else value, value)
    box.setCurrentIndex(max(box.findData(chosen), 0))


def days_box(days: int, least: int = 1) -> QSpinBox:
    return QSpinBox(minimum=least, maximum=36_500, value=days, suffix=" days")


def date_box() -> QDateEdit:
    box = QDateEdit()
    box.setCalendarPopup(True)
    box.setDisplayFormat("dd/MM/yyyy")
    box.setStyleSheet("QDateEdit::drop-down { border: none; width: 18px; }")
    return box


def day_in(box: QDateEdit) -> date:
    return date(box.date().year(), box.date().month(), box.date().day())


def date_range(extract: Extract, name: str, past_only: bool = False) -> tuple[QDate, QDate]:
    """A date column's first and last days."""
    days = extract.frame[name].column.values
    assert days is not None
    days = days[days <= (as_days(date.today()) if past_only else math.inf)]
    if not len(days):
        return QDate.currentDate(), QDate.currentDate()
    first, last = (QDate(*as_date(day).timetuple()[:3]) for day in (days[0], days[-1]))
    return first, last


def number_in(field: QLineEdit | str) -> float | None:
    text = (field if isinstance(field, str) else field.text()).strip()
    if not text:
        return None
    if not re.fullmatch(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d+)?(?<=\d)", text):
        raise InputError(f"‘{text}’ is not a number. Write it like 1250 or 37.5.")
    return float(text.replace(",", ""))


class TickList(QListWidget):
    """Remembers what is ticked, even when other entries are being shown."""

    def __init__(self, on_change: Callable[[], None], height: int) -> None:
        super().__init__()
        self.ticked: dict[str, None] = {}
        self.setFixedHeight(height)
        self.setUniformItemSizes(True)

        self.itemChanged.connect(self._note)
        self.itemChanged.connect(on_change)

    def offer(self, entries: Sequence[str] | Mapping[str, str], ticked: Iterable[str] = ()) -> None:
        self.ticked.update(dict.fromkeys(ticked))
        self.clear()
        for value in entries:
            item = QListWidgetItem(entries[value] if isinstance(entries, Mapping) else value)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 6))
            item.setData(Qt.ItemDataRole.UserRole, value)
            item.setCheckState(
                Qt.CheckState.Checked if value in self.ticked else Qt.CheckState.Unchecked
            )
            self.addItem(item)

    def _note(self, item: QListWidgetItem) -> None:
        value = item.data(Qt.ItemDataRole.UserRole)
        if item.checkState() is Qt.CheckState.Checked:
            self.ticked[value] = None
        else:
            self.ticked.pop(value, None)


class CodeListFields:
    """Adds the rows for a typed, pasted or loaded list of codes to a dialog."""

    def __init__(self, dialog: StepDialog, caption: str = "Codes", hint: str = "") -> None:
        self._dialog = dialog
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setPlaceholderText(hint or "Type or paste codes, such as H33 or J45, J46")
        self.text.setFixedHeight(64)
        self.prefix = QCheckBox("Include codes that start with these")
        self.prefix.setChecked(True)
        self.prefix.toggled.connect(dialog.changed)
        self.columns = TickList(dialog.changed, 84)
        columns = dialog.extract.dataset.columns
        self.columns.offer(
            column_names(dialog.extract, ColumnType.TEXT, first=Role.CODE),
            ticked=(column.name for column in columns if column.role is Role.CODE),
        )
        self.load_button = button("Load a list…", self._load, "open")
        dialog.add(caption, self.text, self.text.textChanged)
        dialog.add("", row(self.prefix, STRETCH, self.load_button))
        dialog.add("In any of", self.columns)

    @property
    def is_empty(self) -> bool:
        return not self.text.toPlainText().strip()

    def code_list(self) -> CodeList:
        if not (codes := split_codes(self.text.toPlainText())):
            raise Incomplete("Type, paste or load at least one code.")
        if not self.columns.ticked:
            raise Incomplete("Tick the columns to look in.")
        columns = tuple(self.columns.ticked)
        return CodeList(columns=columns, codes=codes, prefix=self.prefix.isChecked())

    def _load(self) -> None:
        def show(codes: tuple[str, ...]) -> None:
            # A published list names each of its codes, and leaves some children out on purpose.
            self.prefix.setChecked(False)
            self.text.setPlainText("\n".join(codes))

        if path := ask_for_file(self._dialog, "Load a code list"):
            job = Job(partial(read_code_list, path), show, self._dialog.banner.problem)
            self._dialog.start("load", job)
