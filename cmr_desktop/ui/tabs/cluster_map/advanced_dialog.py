"""The network's settings, under the paper's own terms."""

import re
from typing import get_args

from pydantic import ValidationError
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from cmr_desktop.clustermap.settings import PRESETS, MapSettings, Scaling
from cmr_desktop.learning.settings import AutoencoderSettings
from cmr_desktop.ui.widgets.form_dialog import FormDialog
from cmr_desktop.ui.widgets.parts import label, row, stack

_CHOICES = {
    "activation": ("Activation", {"sigmoid": "Sigmoid", "relu": "ReLU"}),
    "penalty": ("Penalty on weights", {"l2": "L2 (squares)", "l1": "L1 (sizes)"}),
}
# Caption, lowest, highest and decimal places.
_COST = {
    "penalty_weight": ("Penalty weight (λ)", 0, 100, 6),
    "sparsity_weight": ("Sparsity weight (β)", 0, 100, 3),
    "sparsity_target": ("Sparsity target (ρ)", 0.01, 0.99, 2),
}
_TRAINING = {
    "layer_steps": ("Conjugate gradient steps a layer", 1, 100_000, 0),
    "layer_rows": ("Records for those steps, at most", 10, 1_000_000, 0),
    "tuning_steps": ("End-to-end tuning steps (Adam)", 0, 1_000_000, 0),
    "tuning_rate": ("Peak learning rate", 0.0001, 0.1, 4),
    "tuning_noise": ("Noise on the code", 0, 0.2, 3),
}


class AdvancedDialog(FormDialog):
    """`settings` holds the choices once the dialog is accepted."""

    def __init__(self, settings: MapSettings, parent: QWidget) -> None:
        self.settings = settings
        self.layers, self.seed = QLineEdit(), QSpinBox(maximum=999_999)
        self.linear_output = QCheckBox("Linear output layer")
        self.scaling = QComboBox()
        self.scaling.addItems(["Balanced by role", "One scale for all"])
        self.choices: dict[str, QComboBox] = {}
        self.numbers: dict[str, QDoubleSpinBox] = {}
        network, training = QFormLayout(), QFormLayout()
        network.addRow("Units in each layer", self.layers)
        for name, (caption, options) in _CHOICES.items():
            self.choices[name] = QComboBox()
            for value, text in options.items():
                self.choices[name].addItem(text, value)
            network.addRow(caption, self.choices[name])
        for form, fields in ((network, _COST), (training, _TRAINING)):
            for name, (caption, lowest, highest, places) in fields.items():
                box = self.numbers[name] = QDoubleSpinBox(decimals=places)
                box.setRange(lowest, highest)
                box.setStepType(box.StepType.AdaptiveDecimalStepType)
                form.addRow(caption, box)
        network.addRow("", self.linear_output)
        training.addRow("Input scaling", self.scaling)
        training.addRow("Seed", self.seed)

        halves = (
            stack(label(heading, "heading"), form)
            for heading, form in (("Network and cost", network), ("Training", training))
        )
        super().__init__(parent, "Advanced training settings", row(*halves, gap=24))
        restore = self.buttons.addButton(QDialogButtonBox.StandardButton.RestoreDefaults)
        restore.clicked.connect(self._restore)
        self._show(settings)

    def objection(self) -> str:
        values = dict(self.settings.autoencoder) | {
            "layers": re.findall(r"[^\s,;–-]+", self.layers.text()),
            "linear_output": self.linear_output.isChecked(),
            **{name: box.currentData() for name, box in self.choices.items()},
            **{name: box.value() for name, box in self.numbers.items()},
        }
        try:
            self.settings = self.settings.but(
                autoencoder=AutoencoderSettings.model_validate(values),
                scaling=get_args(Scaling)[self.scaling.currentIndex()],
                seed=self.seed.value(),
            )
        except ValidationError:
            return "Give up to eight layers of 1 to 1,000 units, ending in 3, like 50, 20, 10, 3."
        return ""

    def _restore(self) -> None:
        self._show(PRESETS[self.settings.preset])

    def _show(self, settings: MapSettings) -> None:
        network = settings.autoencoder
        self.layers.setText(", ".join(map(str, network.layers)))
        self.linear_output.setChecked(network.linear_output)
        self.scaling.setCurrentIndex(get_args(Scaling).index(settings.scaling))
        self.seed.setValue(settings.seed)
        for name, choice in self.choices.items():
            choice.setCurrentIndex(choice.findData(getattr(network, name)))
        for name, box in self.numbers.items():
            box.setValue(getattr(network, name))
