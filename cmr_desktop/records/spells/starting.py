"""What Make spells chooses beside the spells: whose they are, and how old each patient was."""

from cmr_desktop.records.choices import AgeAt, Choices, Spells
from cmr_desktop.records.coding import free_name
from cmr_desktop.records.dataset import MISSING, ColumnType, Role
from cmr_desktop.records.meaning.identifiers import BIRTHS, HEALTH_NUMBERS
from cmr_desktop.records.meaning.roles import assign_role
from cmr_desktop.records.meaning.values import Understood
from cmr_desktop.records.people import share_divided
from cmr_desktop.records.sealed import NOT_STORED
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.records.spells.fields import find_columns

_AGE = "Age at admission"
_DIVIDED = 0.01  # of the patients who have several records
_MOST_BLANK = 0.1


def has_episodes(frame: Frame) -> bool:
    """Whether its headings give enough for spells with a length and a readmission."""
    names = {*find_columns(frame, Spells())}
    names |= {"patient"} if _withheld(frame, HEALTH_NUMBERS) else set()
    needs = (
        {"admitted", "start"},
        {"admitted", "spell"},
        {"spell", "patient"},
        {"discharged", "end"},
        {"method", "order"},
    )
    return all(facts & names for facts in needs)


def with_spells(choices: Choices, frame: Frame, rule: Spells) -> Choices:
    """Nothing that the user has chosen is changed."""
    if (number := _better_patient_id(choices, frame, rule)) is not None:
        choices = assign_role(choices, number, Role.PATIENT)
    return with_age(choices, frame, rule).but(spells=rule)


def _better_patient_id(choices: Choices, frame: Frame, rule: Spells) -> str | None:
    """The NHS number, if there is no ID or each hospital has its own, which loses readmissions."""
    number, patient = _withheld(frame, HEALTH_NUMBERS), find_columns(frame, rule).get("patient")
    if number is None or choices.column(number.name).role:
        return None
    if patient is None:
        return number.name
    if choices.column(patient).role or number.column.counts[MISSING] > _MOST_BLANK * len(frame):
        return None
    return number.name if share_divided([number], frame[patient].column) > _DIVIDED else None


def with_age(choices: Choices, frame: Frame, rule: Spells) -> Choices:
    """From the date of birth, or hospitals would be compared with no allowance for age."""
    birth, names = _withheld(frame, BIRTHS), find_columns(frame, rule)
    has_age = any(each.column.role is Role.AGE for each in frame.columns)
    day = names.get("admitted") or names.get("start")
    if has_age or not (birth and day) or birth.column.type is not ColumnType.DATE:
        return choices
    age = AgeAt(name=free_name(_AGE, set(frame.names)), birth=birth.name, at=day)
    return choices.but(derived=(*choices.derived, age))


def _withheld(frame: Frame, kind: str) -> Understood | None:
    """A saved project no longer has the values."""
    found = (c for c in frame.columns if c.is_withheld and c.format != NOT_STORED)
    return next((each for each in found if each.identifier == kind), None)
