"""A protected table in the preview, which explains each hidden cell."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from cmr_desktop.reports.control.protected import REASONS, Protected, Why
from cmr_desktop.ui.theme import colours
from cmr_desktop.ui.widgets.parts import tooltip
from cmr_desktop.ui.widgets.table_model import Index

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_TEXT, _TIP, _ALIGNMENT = (
    r.value for r in (_ROLE.DisplayRole, _ROLE.ToolTipRole, _ROLE.TextAlignmentRole)
)
_BACKGROUND, _SPOKEN = _ROLE.BackgroundRole.value, _ROLE.AccessibleDescriptionRole.value
_ROWS_IN_VIEW, _ROWS_MEASURED, _WIDEST = 12, 40, 380


class _Model(QAbstractTableModel):
    def __init__(self, table: Protected, parent: QTableView) -> None:
        super().__init__(parent)
        self._columns = table.columns
        self._sides = [
            (Qt.AlignmentFlag.AlignLeft if column.values is None else Qt.AlignmentFlag.AlignRight)
            | Qt.AlignmentFlag.AlignVCenter
            for column in table.columns
        ]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns[0].texts)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT) or orientation is Qt.Orientation.Vertical:
            return None
        return self._columns[section].heading if role == _TEXT else self._sides[section]

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return self._columns[index.column()].texts[index.row()]
        if role == _ALIGNMENT:
            return self._sides[index.column()]
        if role == _BACKGROUND:
            return QColor(colours().warning) if self.reason(index) else None
        if role == _TIP:
            return tooltip(self.reason(index) or self.data(index))
        return self.reason(index) if role == _SPOKEN else None

    def reason(self, index: Index) -> str:
        why = self._columns[index.column()].why[index.row()]
        return f"Hidden. {REASONS[Why(why)]}" if why else ""


class PreviewTable(QTableView):
    def __init__(self, table: Protected, explain: Callable[[str], None]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(table.title)
        self.setModel(model := _Model(table, self))
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        metrics, rows = self.fontMetrics(), self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(metrics.height() + 7)
        for at, column in enumerate(table.columns):
            longest = max(
                [column.heading, *column.texts[:_ROWS_MEASURED], *column.texts[-1:]], key=len
            )
            self.setColumnWidth(at, min(metrics.horizontalAdvance(longest) + 22, _WIDEST))
        in_view = min(model.rowCount(), _ROWS_IN_VIEW) * rows.defaultSectionSize()
        self.setFixedHeight(in_view + self.horizontalHeader().sizeHint().height() + 14)
        self.selectionModel().currentChanged.connect(lambda index, _: explain(model.reason(index)))
