"""Making a set-up from a project, without anything that could be a patient's."""

from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import refuse_input
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted
from cmr_desktop.project.project import Project
from cmr_desktop.project.setup import Setup, write_setup
from cmr_desktop.records.choices import Choice, Choices, CodeList, Join, Titles
from cmr_desktop.records.dataset import CodeSystem, Role
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.later_file import with_open_follow_up
from cmr_desktop.records.meaning.identifiers import scrub
from cmr_desktop.records.terms.code_lists import is_possible
from cmr_desktop.reports.control.known_words import is_clinical_term
from cmr_desktop.reports.release import Release
from cmr_desktop.surveillance.condition_lists import TERMINOLOGIES, starter_conditions
from cmr_desktop.surveillance.rate_settings import RateSettings
from cmr_desktop.surveillance.settings import Condition
from cmr_desktop.workflows import reporting, weekly
from cmr_desktop.workflows.setups import NO_RECORDS

Settings = TypeVar("Settings", bound=Choice)
_OWN_WORDS = "kind", "known_layout", "rule_name", "custom"
_WHAT = {
    "columns": "a correction to a column",
    "derived": "a derived column",
    "filters": "a filter",
    "excluded": "an excluded practice",
    "meanings": "the meaning of an Episode value",
    "bulletin": "a condition of the bulletin",
    "thresholds": "a condition’s thresholds",
}


def save_setup(project: Project, path: Path, progress: Progress) -> Setup:
    refuse_input(path, project.files_read)
    progress.report(0, "Checking that the set-up holds no patient data")
    write_setup(setup := setup_of(project), path)
    return setup


def setup_of(project: Project) -> Setup:
    if not (extract := project.extract):
        raise InputError(NO_RECORDS)
    report, settings = reporting.settings_of(project), weekly.settings_of(project)
    sieve = _Sieve(extract, Release(report.rule, extract, approved=report.approved))
    whole = Setup(
        records=with_open_follow_up(extract.choices),
        episodes=weekly.episodes_of(project),
        weekly=settings.but(conditions=(), rates=settings.rates.but(list_sizes=None)),
        report=report,
    ).passed_on()
    records = sieve.choices(whole.records)
    conditions = [sieve.condition(each, at) for at, each in enumerate(settings.conditions, 1)]
    parts = {name: sieve.kept(getattr(whole, name)) for name in ("episodes", "weekly", "report")}
    parts["weekly"] = parts["weekly"].but(conditions=conditions)
    roles: dict[str, Role] = {
        each.name: each.column.role
        for each in extract.frame.columns
        if each.name in extract.headings
        and each.column.role is not Role.OTHER
        and sieve.allows_heading(each.name)
    }
    left_out = dict.fromkeys([*_of_these_records(extract.choices), *sieve.left_out])
    return Setup(roles=roles, records=records, left_out=tuple(left_out), **parts)


def _of_these_records(choices: Choices) -> Iterator[str]:
    if choices.joins:
        yield "a joined table"
    if any(titles.path for titles in choices.titles):
        yield "titles from a lookup file"
    if choices.repairs:
        yield f"{counted(len(choices.repairs), 'repair')} (the Checks tab finds the faults again)"


class _Sieve:
    """Lets through only the words that a report of these records could print, and clinical codes.

    It looks at every text of every setting, so a setting that is added later cannot leak.
    """

    def __init__(self, extract: Extract, release: Release) -> None:
        self._frame, self._release = extract.frame, release
        self.left_out: list[str] = []
        self._names = {condition.name for condition in starter_conditions()}
        # Columns that the set-up cannot make, and so cannot use.
        self._absent = {
            each.name for each in extract.frame.columns if isinstance(each.made_by, Join | Titles)
        }

    def choices(self, choices: Choices) -> Choices:
        for rule in choices.derived:  # in order, since one may be made from another
            if not self._allows(rule):
                self._absent |= {name for name in self._frame.names if name.startswith(rule.name)}
        kept = self.kept(choices)
        return kept.but(
            filters=[self._without_rare_refusals(rule) for rule in kept.filters],
            derived=[self._without_rare_refusals(rule) for rule in kept.derived],
        )

    def condition(self, condition: Condition, place: int) -> Condition:
        name = condition.name
        if (is_clinical_term(name) and _is_clean(name)) or self._allows(name):
            self._names.add(name)
        else:
            name = f"Condition {place}"
            self.left_out.append(f"the name of condition {place}")
        lists = {key: getattr(condition, key) for key in TERMINOLOGIES}
        kept = {key: tuple(filter(self._allows_code, codes)) for key, codes in lists.items()}
        if kept != lists:
            self.left_out.append(f"a local code of condition {place}")
        return condition.but(name=name, declined=self._common(condition.declined), **kept)

    def kept(self, settings: Settings) -> Settings:
        """Each rule or entry stays whole or goes whole."""
        changes: dict[str, Any] = {}
        for name, value in _typed_fields(settings):
            if isinstance(value, RateSettings):
                changes[name] = self.kept(value)
                continue
            if isinstance(value, tuple):
                changes[name] = tuple(filter(self._allows, value))
            elif isinstance(value, dict):
                pairs = ((k, v) for k, v in value.items() if self._allows(k))
                changes[name] = {k: v for k, v in pairs if self._allows(v, [k])}
            elif not self._allows(value):
                changes[name] = type(settings).model_fields[name].default
            if changes.get(name, value) != value:
                self.left_out.append(_WHAT.get(name, f"the setting ‘{name.replace('_', ' ')}’"))
        return settings.but(**changes)

    def allows_heading(self, name: str) -> bool:
        return name not in self._absent and self._release.name(name) == name

    def _allows(self, value: object, columns: Sequence[str] = ()) -> bool:
        """`columns` are those whose values it may hold."""
        match value:
            case Enum():
                return True
            case str():
                return self._allows_text(value, columns)
            case CodeList():
                are_codes = all(self._frame[n].column.role is Role.CODE for n in value.columns)
                others = [c for c in value.codes if not (are_codes and self._allows_code(c))]
                return self._allows((value.columns, tuple(others)), value.columns)
            case Choice():
                own = [column] if (column := getattr(value, "column", None)) else columns
                return all(self._allows(each, own) for _, each in _typed_fields(value))
            case dict():
                return self._allows(tuple(value.items()), columns)
            case tuple():
                return all(self._allows(each, columns) for each in value)
        return True

    def _allows_text(self, text: str, columns: Sequence[str]) -> bool:
        known = [self._frame[name] for name in columns if name in self._frame.names]
        if any(each.is_withheld or each.column.role is Role.PATIENT for each in known):
            return False
        if text in self._frame.names:
            return self.allows_heading(text)
        if text in self._names or not text:
            return True
        if any(self._release.values(each.name, [text]) != [text] for each in known):
            return False
        return self._release.screen([text], any_number=bool(known)) == [text]

    def _allows_code(self, code: str) -> bool:
        """A terminology's code is about nobody, and a list without it would count too few."""
        systems = (each for each in CodeSystem if each is not CodeSystem.OTHER)
        return any(is_possible(code, each) for each in systems) or self._allows(code)

    def _common(self, declined: Sequence[str]) -> tuple[str, ...]:
        """Each of these is in the records, so a rare one would say that somebody has it."""
        shown = self._release.screen(declined, any_number=True)
        return tuple(code for code, text in zip(declined, shown, strict=True) if code == text)

    def _without_rare_refusals(self, rule: Settings) -> Settings:
        if not isinstance(codes := getattr(rule, "codes", None), CodeList):
            return rule
        return rule.but(codes=codes.but(declined=self._common(codes.declined)))


def _typed_fields(settings: Choice) -> Iterator[tuple[str, Any]]:
    """Those that may hold somebody's own words."""
    for name, field in type(settings).model_fields.items():
        is_fixed = name in _OWN_WORDS or get_origin(field.annotation) is Literal
        if not is_fixed and (value := getattr(settings, name)) != field.default:
            yield name, value


def _is_clean(text: str) -> bool:
    return bool(scrub(pa.array([text]))[0][0].as_py() == text)
