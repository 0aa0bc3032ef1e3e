"""The decomposition's settings, under the paper's own terms, and the file's keys."""

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from cmr_desktop.records.dataset import Role
from cmr_desktop.screening.settings import MOST_FOLDS, MOST_RANK, Method, ScreenSettings
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import choice_box
from cmr_desktop.workflows.screening import Encounters

_METHODS = {
    Method.WEIGHTED.value: "Weighted L1 (recommended)",
    Method.PLAIN.value: "Plain L1 (as published)",
    Method.SVD.value: "SVD (least squares)",
}


class AdvancedDialog(FormDialog):
    def __init__(self, found: Encounters, settings: ScreenSettings, parent: QWidget) -> None:
        form = QFormLayout()
        super().__init__(parent, "Advanced screening settings", form)
        self._settings = settings
        self.method = choice_box(_METHODS, settings.method.value)
        self.rank = QSpinBox(minimum=1, maximum=MOST_RANK, value=settings.rank)
        self.folds = QSpinBox(minimum=2, maximum=MOST_FOLDS, value=settings.folds)
        self.seed = QSpinBox(maximum=999_999, value=settings.seed)
        self.under_age = QSpinBox(maximum=120, value=settings.under_age or 0)
        self.under_age.setSpecialValueText("Any age")
        keys = {name: name for name in found.extract.dataset.names}
        self.encounter = choice_box({"": "None: each row is an encounter", **keys}, found.key)
        # A patient ID may be a hash, which is never exported.
        keys = {
            c.name: c.name
            for c in found.frame.columns
            if not (c.column.role is Role.PATIENT and found.extract.frame[c.name].identifier)
        }
        self.record_key = choice_box({"": "The file and row only", **keys}, settings.record_key)
        form.addRow("Decomposition", self.method)
        form.addRow("Patterns in each group (rank, k)", self.rank)
        form.addRow("Cross-validation folds", self.folds)
        form.addRow("Seed", self.seed)
        form.addRow("Only ages under", self.under_age)
        form.addRow("Gather a long table’s rows by", self.encounter)
        form.addRow("Name encounters for review by", self.record_key)
        self._found_key = found.key

    def chosen(self) -> ScreenSettings:
        key = self.encounter.currentData()
        return self._settings.but(
            method=self.method.currentData(),
            rank=self.rank.value(),
            folds=self.folds.value(),
            seed=self.seed.value(),
            under_age=self.under_age.value() or None,
            encounter=self._settings.encounter if key == self._found_key else key,
            record_key=self.record_key.currentData() or None,
        )
