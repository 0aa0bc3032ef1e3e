"""The columns that spells are made from, for a file whose headings do not say."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QGridLayout

from cmr_desktop.records.choices import Choices, SpellFact, Spells
from cmr_desktop.records.dataset import ColumnType
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.spells.fields import DATES, FACTS, find_columns
from cmr_desktop.records.spells.starting import with_spells
from cmr_desktop.ui.tabs.data import fields
from cmr_desktop.ui.tabs.data.editor import Editor
from cmr_desktop.ui.tabs.data.step_dialog import StepDialog
from cmr_desktop.ui.widgets.date_box import date_box, day_in
from cmr_desktop.ui.widgets.parts import GAP, choice_box, label

MAKE_SPELLS = "Make spells"


class SpellsDialog(StepDialog):
    def __init__(self, editor: Editor) -> None:
        explanation = (
            "Episodes become one record for each spell, with its length of stay, comorbidity "
            "scores and 30-day emergency readmission. The patient is the column with the role "
            "Patient ID."
        )
        super().__init__(editor, MAKE_SPELLS, explanation, MAKE_SPELLS)
        frame, rule = self.extract.frame, self.extract.choices.spells or Spells()
        self._usual, found = find_columns(frame, Spells()), find_columns(frame, rule)
        usable = [c.column for c in frame.columns if c.original or c.name in found.values()]
        grid, down = QGridLayout(), len(FACTS) // 2
        grid.setSpacing(GAP)
        self.boxes: dict[SpellFact, QComboBox] = {}
        for at, (fact, caption) in enumerate(FACTS.items()):
            names = [
                c.name
                for c in usable
                if (c.type is ColumnType.DATE) == (fact in DATES) or c.name == found.get(fact)
            ]
            box = choice_box({"": "None"} | {name: name for name in names}, found.get(fact))
            box.setAccessibleName(caption)
            box.currentIndexChanged.connect(self.changed)
            grid.addWidget(label(caption, wrap=False), at % down, at // down * 2)
            grid.addWidget(box, at % down, at // down * 2 + 1)
            self.boxes[fact] = box
        self.form.addRow(grid)
        self.until = date_box()
        self.until.setSpecialValueText("The last day that has admissions")
        self.add("Data complete to", self.until, self.until.dateChanged)
        self.boxes["admitted"].currentIndexChanged.connect(self._offer_days)
        self._offer_days()
        if rule.complete_until:
            self.until.setDate(fields.as_qt_date(rule.complete_until))

    def choices(self) -> Choices:
        named = {fact: box.currentData() for fact, box in self.boxes.items()}
        is_usual = self.until.date() == self.until.minimumDate()
        rule = Spells(
            columns={
                fact: name for fact, name in named.items() if name != self._usual.get(fact, "")
            },
            complete_until=None if is_usual else day_in(self.until),
        )
        choices = self.extract.choices
        if choices.spells:  # what they first brought may have been taken away on purpose
            return choices.but(spells=rule)
        return with_spells(choices, self.extract.frame, rule)

    def outcome(self) -> Callable[[Extract], str]:
        return lambda revised: " ".join(each.sentence for each in revised.frame.findings)

    def _offer_days(self) -> None:
        """The box shows its words for its earliest day, which is the one before any admission."""
        name = self.boxes["admitted"].currentData()
        if name in self.extract.dataset.names and self.extract.dataset[name].values is not None:
            self.until.setMinimumDate(fields.date_range(self.extract, name)[0].addDays(-1))
        self.until.setDate(self.until.minimumDate())
