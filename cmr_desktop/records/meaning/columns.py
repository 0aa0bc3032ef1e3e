"""From a file's cells to typed columns with roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import listed
from cmr_desktop.core.workers import map_columns
from cmr_desktop.records.agreement import disagreements
from cmr_desktop.records.choices import Choices, DateOrder, DecimalMark
from cmr_desktop.records.code_systems import are_procedures, kind_of, system_of
from cmr_desktop.records.coding import (
    free_name,
    has_bytes,
    keep_labels,
    some_labels,
)
from cmr_desktop.records.dataset import CodeKind, CodeSystem, ColumnType, Dataset, Role
from cmr_desktop.records.layouts import KnownLayout, identifying_headings
from cmr_desktop.records.meaning import headings, identifiers, neighbours
from cmr_desktop.records.meaning.age_units import in_years, is_age_in_other_units
from cmr_desktop.records.meaning.births import unlabelled_births
from cmr_desktop.records.meaning.column_types import Candidate
from cmr_desktop.records.meaning.dates import ORDER_WORDS
from cmr_desktop.records.meaning.headings import Heading, family, place_in_family
from cmr_desktop.records.meaning.numbers import shown_decimal_mark
from cmr_desktop.records.meaning.patients import Traits, numbering_site, within_site
from cmr_desktop.records.meaning.roles import suggest_roles
from cmr_desktop.records.meaning.values import Understood, settle
from cmr_desktop.records.people import divides_people
from cmr_desktop.records.reading.sources import Source

_AREA_CODE = r"[EWSNK]\d{8}"
_FEW_CODES = 20


def understand(
    source: Source, choices: Choices, layout: KnownLayout | None, progress: Progress
) -> tuple[Understood, ...]:
    """A column of times of day follows each date that has them."""
    cells, places = source.cells, range(len(source.cells.columns))
    decimal = choices.decimal or _usual_decimal_mark(cells, source.decimal)
    identifying = identifying_headings(cells.names, layout)

    def examined(place: int) -> tuple[Candidate, str | None]:
        progress.report(0.6 * place / len(cells.columns), "Working out the columns")
        column = cells.columns[place]
        known = layout.column(column.name) if layout else None
        found = Candidate(column, choices.column(column.name), choices.dates, decimal, known)
        return found, _identifier_kind(found, column.name in identifying)

    kinds = dict(map_columns(examined, places, len(cells)))
    candidates = list(kinds)
    if layout and layout.dates and not choices.dates:
        _follow_date_order(candidates, layout.dates)
    kinds |= dict.fromkeys(unlabelled_births(candidates), identifiers.BIRTHS)
    kinds |= dict.fromkeys(_area_names(kinds))
    kinds |= dict.fromkeys(neighbours.name_parts(candidates), "names")
    kinds |= dict.fromkeys(neighbours.coordinates(candidates), neighbours.COORDINATES)
    settled = {candidate: Role.IDENTIFIER for candidate, kind in kinds.items() if kind}
    settled |= {c: c.choice.role for c in candidates if c.choice.role}
    columns = _in_their_roles(source, choices, kinds, settled, progress)
    # A spell's or a visit's ID looks like a patient's, until an identifier shows one with several.
    while name := _mistaken_patient(columns, candidates):
        settled |= {c: Role.OTHER for c in candidates if c.text.name == name}
        columns = _in_their_roles(source, choices, kinds, settled, progress)
    return _with_added_age(with_ages_in_years(columns)) if choices.decode else columns


def _mistaken_patient(columns: Sequence[Understood], candidates: Sequence[Candidate]) -> str | None:
    patient = next((each for each in columns if each.column.role is Role.PATIENT), None)
    if patient is None:
        return None
    guess = next(c for c in candidates if c.text.name == patient.name)
    if guess.choice.role or guess.known or guess.heading.says(headings.PATIENT):
        return None
    others = [each for each in columns if each is not patient]
    return patient.name if divides_people(patient.column, others) else None


def _in_their_roles(
    source: Source,
    choices: Choices,
    kinds: Mapping[Candidate, str | None],
    settled: dict[Candidate, Role],
    progress: Progress,
) -> tuple[Understood, ...]:
    candidates, taken = list(kinds), set(source.cells.names)
    roles = suggest_roles(candidates, settled)
    traits = Traits.of(candidates, dict(zip(candidates, roles, strict=True)))

    def understood(place: int) -> list[Understood]:
        progress.report(0.6 + 0.4 * place / len(candidates), "Checking the values")
        candidate, role, kind = candidates[place], roles[place], kinds[candidates[place]]
        if _is_spare_local_number(candidate, role):
            role, kind = Role.IDENTIFIER, kind or identifiers.LOCAL_NUMBERS
        found, times = settle(candidate, role, kind, choices.decode)
        if found.strays and len(source.uploads) > 1 and role not in (Role.IGNORED, Role.IDENTIFIER):
            _check_uploads_agree(candidate, found.column.type, source)
        if role is Role.PATIENT and choices.decode and not found.identifier:
            found = _by_site(found, numbering_site(candidate, traits))
        if role is Role.CODE and candidate.heading.says("icd") and not candidate.known:
            found = _as_procedures(found, candidate.choice.code_system, source)
        if times is None:
            return [found]
        name = free_name(f"{found.name} time", taken)
        kept = replace(found, notes=(*found.notes, f"has times of day, which are kept in ‘{name}’"))
        column = replace(times, name=name, role=Role.IGNORED).counted(times.counts)
        words = f"Times of day in {found.name}"
        return [kept, Understood(column, words, original=False, made_from=(found.name,))]

    columns = map_columns(understood, range(len(candidates)), len(source.cells))
    return _with_family_systems(list(chain(*columns)), choices)


def with_ages_in_years(columns: Sequence[Understood]) -> tuple[Understood, ...]:
    def decoded(each: Understood) -> Understood:
        if each.column.role is not Role.AGE:
            return each
        column, notes = in_years(each.column, [other.column for other in columns])
        return (
            replace(each, column=column, format="Years", notes=(*each.notes, *notes))
            if notes
            else each
        )

    return tuple(map(decoded, columns))


def _with_added_age(columns: tuple[Understood, ...]) -> tuple[Understood, ...]:
    """Years go in a column of their own, since a heading such as Age (months) would belie them."""
    if any(each.column.role is Role.AGE for each in columns):
        return columns
    for at, each in enumerate(columns):
        if each.column.role is Role.OTHER and is_age_in_other_units(each.column):
            name = free_name("Age in years", {other.name for other in columns})
            years = replace(in_years(each.column, [])[0], name=name, role=Role.AGE)
            noted = replace(each, notes=(*each.notes, f"is put into years in ‘{name}’"))
            added = Understood(
                years, f"Years, from {each.name}", original=False, made_from=(each.name,)
            )
            return (*columns[:at], noted, added, *columns[at + 1 :])
    return columns


def _follow_date_order(candidates: Sequence[Candidate], order: DateOrder) -> None:
    """A layout's order holds, unless some column shows that the file has been saved in another."""
    dated = [c for c in candidates if c.type is ColumnType.DATE]
    shown = {c.read(ColumnType.DATE, c.sampled).proven for c in dated}
    if shown <= {"", ORDER_WORDS[order].lower()}:
        for candidate in dated:
            candidate.usual_dates = order


def _identifier_kind(candidate: Candidate, is_listed: bool) -> str | None:
    text = candidate.text
    kind = None
    if not candidate.is_plain_number or candidate.heading.says(f"birth|born|{headings.BIRTH}"):
        kind = identifiers.identifier_kind(candidate.heading, candidate.sample, text.labels)
    role = candidate.choice.role or (candidate.known and candidate.known.role)
    is_code = role is Role.CODE or (not role and candidate.code_system)
    if kind == identifiers.HEALTH_NUMBERS and is_code and candidate.share(r"[\d -]{10,12}") < 0.5:
        kind = None  # the strays are removed, and the codes are kept
    if kind or not is_listed:
        return kind
    if identifiers.are_local_numbers(text.name, text.labels):  # it may be the only patient ID
        return None
    return identifiers.BIRTHS if candidate.type is ColumnType.DATE else identifiers.BY_LAYOUT


def _area_names(kinds: Mapping[Candidate, str | None]) -> list[Candidate]:
    """Names that each go with one of the ONS's codes for an area."""
    names = [candidate for candidate, kind in kinds.items() if kind == "names"]
    areas = [c for c in kinds if c.rows and c.share(_AREA_CODE) >= 0.9] if names else []
    return [
        name
        for name in names
        for area in areas
        if name.heading.words.replace("name", "code") == area.heading.words
        and not disagreements(area.text, name.text)[0]
    ]


def _by_site(found: Understood, site: Candidate | None) -> Understood:
    """Where sites each number their own patients, an ID has a code for each site that uses it.

    Its labels then repeat, so that it is still shown, filtered and joined as it is written.
    """
    if not site:
        return found
    people = within_site(found.column, site.text)
    note = (
        f"is used for different people in each ‘{site.text.name}’, so a patient is told by the two "
        "together"
    )
    return replace(found, column=people, notes=(*found.notes, note))


def _as_procedures(found: Understood, chosen: CodeSystem | None, source: Source) -> Understood:
    """ICD has procedures too, whose codes are also those of diagnoses."""
    names = (f"{Path(upload.name).name} {upload.sheet or ''}" for upload in source.uploads)
    is_expected = all(kind_of(Heading.of(name)) is CodeKind.PROCEDURE for name in names)
    if chosen not in (None, CodeSystem.OTHER) or not are_procedures(found.column, is_expected):
        return found
    column, kind = found.column, CodeKind.PROCEDURE
    system = chosen or system_of(Heading(""), kind, column.labels[1:])
    column = replace(column, code_system=system, code_kind=kind).counted(column.counts)
    return replace(found, column=column, format=f"{system}, as written")


def _with_family_systems(columns: list[Understood], choices: Choices) -> tuple[Understood, ...]:
    """The last of twenty diagnoses may hold too few codes to tell its system by."""
    codes = [each.column for each in columns if each.column.role is Role.CODE]
    systems = {family(c.name): c.code_system for c in sorted(codes, key=lambda c: c.distinct)}
    for at, each in enumerate(columns):
        column = each.column
        if column.role is Role.CODE and not choices.column(column.name).code_system:
            system = systems[family(column.name)]
            is_version = place_in_family(column.name) == 1 and column.distinct > _FEW_CODES
            if system is not column.code_system and not is_version:
                columns[at] = replace(each, column=replace(column, code_system=system))
    return tuple(columns)


def _is_spare_local_number(candidate: Candidate, role: Role) -> bool:
    """One that is the patient ID stays, or thresholds and folds could not be by patient."""
    is_wanted = role is Role.PATIENT or candidate.choice.role not in (None, Role.IDENTIFIER)
    text = candidate.text
    return not is_wanted and identifiers.are_local_numbers(text.name, text.labels)


def _check_uploads_agree(candidate: Candidate, column_type: ColumnType, source: Source) -> None:
    """One convention for stacked files that have two would misread one of them in silence."""
    shown: dict[str, str] = {}
    for number, upload in enumerate(source.uploads):
        part = candidate.text.take(source.cells.uploads == number)
        if proven := candidate.read(column_type, keep_labels(part, part.counts > 0)).proven:
            shown.setdefault(proven, upload.name)
    if len(shown) > 1:
        ways = listed(f"{way} in {name}" for way, name in shown.items())
        raise InputError(f"‘{candidate.text.name}’ is {ways}. Export the files in the same way.")


def _usual_decimal_mark(cells: Dataset, implied: DecimalMark | None) -> DecimalMark | None:
    """None where the columns and the file's format disagree, or neither gives a lead."""

    def is_shown(mark: DecimalMark, character: bytes) -> bool:
        samples = (some_labels(column.labels) for column in cells.columns)
        return any(has_bytes(s, character) and shown_decimal_mark(s) == mark for s in samples)

    has_point = is_shown("point", rb"\.")
    if has_point:
        return implied or (None if is_shown("comma", b",") else "point")
    if is_shown("comma", b","):
        return None if implied == "point" else "comma"
    return implied
