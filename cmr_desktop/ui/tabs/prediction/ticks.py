"""A list of things to tick, with a filter."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from cmr_desktop.ui.widgets.parts import stack

KEY = Qt.ItemDataRole.UserRole


def state(ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


class TickList(QWidget):
    toggled = Signal(str, bool)  # by the user, never by `offer` or `set_ticked`

    def __init__(self, name: str) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.search.setAccessibleName(f"Filter {name}")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName(name)
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.items: dict[str, QListWidgetItem] = {}
        self.setLayout(stack(self.search, self.list, gap=4))
        self.search.textChanged.connect(self._filter)
        self.list.itemChanged.connect(self._on_change)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(key for key, item in self.items.items() if item.checkState() == state(True))

    def offer(self, captions: Mapping[str, str], ticked: Collection[str]) -> None:
        self.list.clear()
        self.items = {key: QListWidgetItem(caption) for key, caption in captions.items()}
        for key, item in self.items.items():
            item.setData(KEY, key)
            item.setCheckState(state(key in ticked))
            self.list.addItem(item)
        self.search.clear()

    def set_ticked(self, key: str, ticked: bool) -> None:
        self.list.blockSignals(True)
        self.items[key].setCheckState(state(ticked))
        self.list.blockSignals(False)

    def _on_change(self, changed: QListWidgetItem) -> None:
        """A tick applies to the whole of a selection."""
        ticked = changed.checkState() == state(True)
        for item in self.list.selectedItems() if changed.isSelected() else [changed]:
            self.set_ticked(item.data(KEY), ticked)
            self.toggled.emit(item.data(KEY), ticked)

    def _filter(self, wanted: str) -> None:
        for item in self.items.values():
            item.setHidden(wanted.lower() not in item.text().lower())
