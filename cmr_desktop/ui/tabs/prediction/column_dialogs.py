"""Asking which columns are known too late, and at what thresholds numbers are banded."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from cmr_desktop.core.errors import InputError
from cmr_desktop.prediction.preparation import band_names, read_thresholds
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import combo, digit_width, label, row
from cmr_desktop.ui.widgets.tick_list import TickList

_QUESTION = "Which columns are known only after the moment of prediction?"
_WHY = (
    "Picture when the prediction would be made: on admission, say, or at discharge. Tick whatever "
    "is recorded later, such as complications, later tests and other outcomes. These are left out, "
    "since they would make the models look better than they could be. Tick nothing if all are "
    "known in time."
)
_BANDS = (
    "A banded number is used as a category. Give two thresholds for low, normal and high, such as "
    "135, 146. Each is the lowest value of its band. Leave it empty to use the number itself."
)


class AfterwardsDialog(FormDialog):
    def __init__(self, names: Sequence[str], ticked: Collection[str], parent: QWidget) -> None:
        columns = TickList("Columns known only afterwards")
        columns.offer(names, ticked)
        question, why = label(_QUESTION, "heading"), label(_WHY)
        super().__init__(parent, "Known only afterwards", question, why, columns.with_filter())
        self.columns = columns
        self.resize(70 * digit_width(self), 32 * self.fontMetrics().height())


class BandsDialog(FormDialog):
    def __init__(
        self, names: Sequence[str], bands: Mapping[str, tuple[float, ...]], parent: QWidget
    ) -> None:
        column, thresholds = combo("Number to band", 22), QLineEdit(placeholderText="Thresholds")
        thresholds.setAccessibleName("Thresholds")
        summary = label(look="muted")
        summary.setMinimumHeight(5 * summary.fontMetrics().lineSpacing())
        super().__init__(parent, "Band numbers", label(_BANDS), row(column, thresholds), summary)
        self.column, self.thresholds, self._summary = column, thresholds, summary
        self._texts = {name: ", ".join(f"{e:.12g}" for e in edges) for name, edges in bands.items()}
        column.currentTextChanged.connect(
            lambda name: thresholds.setText(self._texts.get(name, ""))
        )
        thresholds.textChanged.connect(self._on_edit)
        column.addItems(list(names))
        self._on_edit(thresholds.text())

    @property
    def bands(self) -> dict[str, tuple[float, ...]]:
        return {name: read_thresholds(name, t) for name, t in self._texts.items() if t.strip()}

    def objection(self) -> str:
        try:
            _ = self.bands
        except InputError as error:
            return str(error)
        return ""

    def _on_edit(self, text: str) -> None:
        self._texts[self.column.currentText()] = text
        if not self.objection():
            lines = [
                f"{name}: {'; '.join(band_names(edges))}" for name, edges in self.bands.items()
            ]
            self._summary.setText("\n".join(lines) or "No number is banded.")
