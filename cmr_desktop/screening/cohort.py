"""Who counts as a case, and whom they are compared with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.errors import InputError
from cmr_desktop.core.statements import Listed, Statement, Typed
from cmr_desktop.core.wording import counted
from cmr_desktop.learning.labels import is_ethnicity, labels_among
from cmr_desktop.learning.splits import patient_groups
from cmr_desktop.records.clinical_codes import listed_codes
from cmr_desktop.records.coding import among
from cmr_desktop.records.dataset import MISSING, Column, ColumnType, Role
from cmr_desktop.records.extract import Step
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.screening.encounters import age_bands, known_years
from cmr_desktop.screening.presets import COMPARED_DRGS, ICD10
from cmr_desktop.screening.settings import CODED, POSITIONS, CaseRule, ScreenSettings
from cmr_desktop.screening.sources import TermSource

FEWEST = 20  # patients of each class, and at least two for each fold
_MOST_CHECKED, _SHORTEST_RANGE = 10, 3
SEX, AGE, ETHNICITY = "Sex", "Age", "Ethnicity"


@dataclass(frozen=True, eq=False)
class Cohort:
    rows: np.ndarray  # places among the encounters
    labels: np.ndarray  # True for a case
    patients: np.ndarray | None  # numbered from 0, where there is an ID
    strata: tuple[Column, ...]  # sex, age band and ethnicity, as far as they are known
    remaining: dict[str, int]  # encounters left after each of the steps below that applied
    is_rough: bool = False  # whether several patients may share a number

    @property
    def can_count_patients(self) -> bool:
        return self.patients is not None and not self.is_rough

    def __len__(self) -> int:
        return len(self.rows)

    def flow(self, settings: ScreenSettings) -> list[Step]:
        names = {
            "read": "Encounters in the extract",
            "age": f"Aged under {settings.under_age}",
            "group": "A case, or in the comparison group",
            "label": "The label is not blank",
        }
        return [Step(names[step], count) for step, count in self.remaining.items()]

    def people(self, rows: np.ndarray) -> int:
        """Distinct patients among these rows; without an ID, the rows themselves."""
        if self.patients is None:
            return len(rows)
        return int(np.count_nonzero(np.bincount(self.patients[rows])))


def choose_cohort(frame: Frame, sources: Sequence[TermSource], settings: ScreenSettings) -> Cohort:
    if settings.cases is None:
        raise InputError("First say who counts as a case.")
    kept = of_age(frame, settings.under_age)
    remaining = {"read": len(frame)}
    if settings.under_age:
        remaining["age"] = int(kept.sum())
    is_case, is_filled = meets(settings.cases, frame, sources)
    if settings.controls:
        kept &= is_case | meets(settings.controls, frame, sources)[0]
        remaining["group"] = int(kept.sum())
    elif (kept & ~is_filled & ~is_case).any() and (is_filled & ~is_case).any():
        # A blank is unknown, unless the column holds nothing but yes and blank.
        kept &= is_filled | is_case
        remaining["label"] = int(kept.sum())

    rows = np.flatnonzero(kept)
    dataset = frame.dataset()
    age = dataset.with_role(Role.AGE)
    strata = {
        SEX: dataset.with_role(Role.SEX),
        AGE: age and age_bands(age),
        ETHNICITY: next(filter(is_ethnicity, dataset.columns), None),
    }
    patients = patient_groups(dataset)
    return Cohort(
        rows,
        is_case[rows],
        None if patients is None else np.unique(patients[rows], return_inverse=True)[1],
        tuple(replace(c.take(rows), name=name) for name, c in strata.items() if c),
        remaining,
    )


def in_any_position(rule: CaseRule, sources: Sequence[TermSource]) -> CaseRule:
    """A rule that looks in no column of diagnoses stays as it is."""
    diagnoses = [source for source in sources if source.part in POSITIONS]
    others = [source.name for source in diagnoses if not source.is_among(rule.columns)]
    is_of_diagnoses = rule.match != "values" and len(others) < len(diagnoses)
    return rule.but(columns=(*rule.columns, *others)) if is_of_diagnoses else rule


def coded_elsewhere(
    cohort: Cohort, frame: Frame, sources: Sequence[TermSource], rule: CaseRule
) -> str:
    """A sentence, if the rule passes over its own codes. Diabetes is seldom the principal one."""
    if (wider := in_any_position(rule, sources)) == rule:
        return ""
    others = np.count_nonzero(meets(wider, frame, sources)[0][cohort.rows] & ~cohort.labels)
    said = (
        f"Looking in every column of diagnoses would add {counted(int(others), 'case')}: that is "
        "Any diagnosis under Define…, or --any-diagnosis."
    )
    return said if others else ""


def require_both_classes(
    cohort: Cohort, frame: Frame, sources: Sequence[TermSource], settings: ScreenSettings
) -> None:
    assert settings.cases is not None
    rule, cases = describe_rule(settings.cases), int(cohort.labels.sum())
    if not cases:
        within = f" aged under {settings.under_age}" if settings.under_age else ""
        raise InputError(
            f"No encounter{within} is a case, that is, one where {rule}. "
            + (
                coded_elsewhere(cohort, frame, sources, settings.cases)
                or "Check the column and how its values are written."
            )
        )
    if cases == len(cohort):
        raise InputError(
            f"Every encounter chosen is a case ({rule}), so there is nothing to compare them "
            "with. Widen the comparison group, or the extract."
        )
    needed = max(FEWEST, 2 * settings.folds)
    noun = "encounter" if cohort.patients is None else "patient"
    for side, name in ((cohort.labels, "cases"), (~cohort.labels, "comparison group")):
        if (people := cohort.people(np.flatnonzero(side))) < needed:
            advice = "Widen the rule, or use a longer period."
            if side is cohort.labels:
                advice = coded_elsewhere(cohort, frame, sources, settings.cases) or advice
            raise InputError(
                f"There are too few to learn from: {counted(people, noun)} in the {name}, where "
                f"at least {needed} are needed. {advice}"
            )


def of_age(frame: Frame, under_age: int | None) -> np.ndarray:
    if under_age is None:
        return np.ones(len(frame), bool)
    dataset = frame.dataset()
    age = dataset.with_role(Role.AGE)
    if age is None or age.type is not ColumnType.NUMBER:
        raise InputError(
            "Choosing children needs ages as numbers. On the Data tab, give such a column the Age "
            "role, choose Add a column to work one out from a date of birth, or filter by age band."
        )
    return known_years(age) < under_age


def meets(
    rule: CaseRule, frame: Frame, sources: Sequence[TermSource]
) -> tuple[np.ndarray, np.ndarray]:
    """Which encounters meet the rule, and which have anything at all in its columns."""
    found, is_filled = np.zeros((2, len(frame)), bool)
    for name in rule.columns:
        named = [source for source in sources if source.is_among([name])]
        if named and (rule.match != "values" or named[0].part in CODED):
            for source in named:
                filled = source.emptied().codes != MISSING
                found |= source.rows_with(wanted_entries(rule, source))
                found |= among(source.column.labels, filter(None, rule.values))[source.column.codes]
                found |= ~filled & ("" in rule.values) & (source is named[0])
                is_filled |= filled
        else:
            spread = [each.column for each in frame.columns if each.spread_from == name]
            for column in spread or [frame[name].column]:
                found |= _wanted_labels(rule, column)[column.codes]
                is_filled |= column.codes != MISSING
    return found, is_filled


def wanted_entries(rule: CaseRule, source: TermSource) -> np.ndarray:
    children = rule.match == "codes and children"
    return listed_codes(source.entries, rule.values, source.system, children) | among(
        source.entries, rule.values
    )


def unmatched_values(
    rule: CaseRule, frame: Frame, sources: Sequence[TermSource]
) -> tuple[str, ...]:
    """Often a slip of typing. A long list, or a preset, is not expected to match in full."""
    if len(rule.values) > _MOST_CHECKED or rule.values in (ICD10, COMPARED_DRGS):
        return ()
    alone = (rule.but(values=(value,)) for value in rule.values)
    unmet = [each.values[0] for each in alone if not meets(each, frame, sources)[0].any()]
    if rule.match == "values":
        return tuple(unmet)
    # Nor is a range, such as E10-E14, whose codes differ only at the end.
    stems = Counter(value[:-1] for value in rule.values)
    met = {value[:-1] for value in rule.values if value not in unmet}
    return tuple(v for v in unmet if v[:-1] not in met or stems[v[:-1]] < _SHORTEST_RANGE)


def describe_rule(rule: CaseRule, most: int = 4) -> Statement:
    def values(audience: Audience) -> Listed:
        shown = audience.values(rule.columns[0], rule.values)
        texts = (Typed(text, any_number=True) if text else "blank" for text in shown)
        return Listed.of(texts, most, "or")

    return Statement.of(
        "{columns} {verb} {values}",
        columns=lambda audience: Listed.of(map(audience.name, rule.columns), most // 2, "or"),
        verb="starts with" if rule.match == "codes and children" else "is",
        values=values,
    )


def _wanted_labels(rule: CaseRule, column: Column) -> np.ndarray:
    """As written or, failing that, in any case of letters."""
    found = labels_among(column, rule.values)
    absent = set(rule.values) - set(column.labels.filter(found).to_pylist())
    return found | among(pc.utf8_lower(column.labels), map(str.lower, absent))
