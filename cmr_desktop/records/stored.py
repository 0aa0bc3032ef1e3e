"""What a project saves of its records, and of how they were read."""

from typing import Any

from cmr_desktop.core.schema import Classes, Objects, Schema, fields_of
from cmr_desktop.records.choices import (
    Accepted,
    AgeAt,
    AnyCode,
    Bands,
    Choices,
    CodeFilter,
    CodeList,
    ColumnChoice,
    CountAsMissing,
    DateFilter,
    DaysBetween,
    DropCopies,
    EarlierVisits,
    EventWithin,
    GroupOrder,
    Join,
    JoinCodes,
    Layout,
    MainCode,
    RangeFilter,
    Recode,
    Scope,
    SetAside,
    Spells,
    Sum,
    Symptom,
    Titles,
    ValuesFilter,
)
from cmr_desktop.records.dataset import CodeKind, CodeSystem, Column, ColumnType, Dataset, Role
from cmr_desktop.records.episode_types import EpisodeSettings, EpisodeType
from cmr_desktop.records.extract import Extract, Inputs, Step
from cmr_desktop.records.layouts import NO_LAYOUT
from cmr_desktop.records.meaning.findings import Finding, Level, Remedy
from cmr_desktop.records.meaning.values import Understood
from cmr_desktop.records.profile import Profile
from cmr_desktop.records.reading.sources import Source, Upload
from cmr_desktop.records.sealed import Sealed
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.records.shaping.repairs import Effect
from cmr_desktop.records.terms.vectors import TermVectors
from cmr_desktop.records.uploads.ledger import Account, Delivery, Ledger, Members

_CLASSES: Classes = {
    "clustermap.EpisodeSettings": (EpisodeSettings, "column meanings"),
    "clustermap.EpisodeType": (EpisodeType, "FIRST NEW ONGOING MISSING OTHER"),
    "records.Accepted": (Accepted, "scope symptoms note"),
    "records.Account": (Account,
        "added late repeated corrected retired in_doubt filled_in changed damaged outdated "
        "retired_patients"),
    "records.AgeAt": (AgeAt, "kind name birth at"),
    "records.AnyCode": (AnyCode, "kind name codes"),
    "records.Bands": (Bands, "kind name column edges"),
    "records.Choices": (Choices,
        "layout known_layout decode dates decimal columns drop_duplicates joins main_code "
        "titles group_by group_order spells spread derived repairs filters accepted"),
    "records.CodeFilter": (CodeFilter, "kind codes keep"),
    "records.CodeKind": (CodeKind, "DIAGNOSIS FINDING PROCEDURE MEDICINE CAUSE GROUP"),
    "records.CodeList": (CodeList, "columns codes prefix declined"),
    "records.CodeSystem": (CodeSystem, "READ SNOMED ICD PROCEDURES OTHER"),
    "records.Column": (Column,
        "name type role codes labels values code_system code_kind is_main meanings"),
    "records.ColumnChoice": (ColumnChoice, "type role missing dates decimal code_system labelled"),
    "records.ColumnType": (ColumnType, "NUMBER DATE TEXT"),
    "records.CountAsMissing": (CountAsMissing, "scope kind column values under over among"),
    "records.Dataset": (Dataset, "columns source_rows uploads people"),
    "records.DateFilter": (DateFilter, "kind column first last"),
    "records.DaysBetween": (DaysBetween, "kind name start end"),
    "records.Delivery": (Delivery,
        "name files members account period stored_until notes lacking overlap ended overruled"),
    "records.DropCopies": (DropCopies, "scope kind"),
    "records.EarlierVisits": (EarlierVisits, "kind name patient start days"),
    "records.Effect": (Effect, "records people"),
    "records.EventWithin": (EventWithin,
        "kind name patient start end days codes complete_until outcome"),
    "records.Extract": (Extract,
        "inputs choices as_read frame steps dataset profiles findings known_layout "
        "main_codes earlier repaired"),
    "records.Finding": (Finding, "level text remedy"),
    "records.Frame": (Frame, "columns source_rows uploads findings"),
    "records.GroupOrder": (GroupOrder, "by keep last"),
    "records.Inputs": (Inputs, "main synthetic detached joined titles sealed ledger hashes"),
    "records.Join": (Join, "path layout key other_key keep_unmatched"),
    "records.JoinCodes": (JoinCodes, "scope kind column values into terms"),
    "records.Layout": (Layout, "sheet heading_row date_parts stacked stacked_as"),
    "records.Ledger": (Ledger, "deliveries retired retired_serials record_id is_of_format_1"),
    "records.Level": (Level, "WARNING PRIVACY NOTE"),
    "records.MainCode": (MainCode, "columns listed"),
    "records.Members": (Members, "first bits"),
    "records.Profile": (Profile, "missing distinct bars summary"),
    "records.RangeFilter": (RangeFilter, "kind column low high high_included"),
    "records.Recode": (Recode, "kind name column values others"),
    "records.Remedy": (Remedy, "label edit"),
    "records.Role": (Role,
        "AGE SEX PRACTICE DATE SYSTEM CODE TERM EPISODE PATIENT COUNT IDENTIFIER IGNORED "
        "OTHER"),
    "records.Scope": (Scope, "column sources dates first last"),
    "records.Sealed": (Sealed, "headings reading identifiers made shaping person"),
    "records.SetAside": (SetAside, "scope kind"),
    "records.Source": (Source, "uploads cells decimal"),
    "records.Spells": (Spells, "columns complete_until"),
    "records.Step": (Step, "description records"),
    "records.Sum": (Sum, "kind name columns blank_is_zero"),
    "records.Symptom": (Symptom, "sign column values among rose"),
    "records.TermVectors": (TermVectors, "texts meanings borrowed"),
    "records.Titles": (Titles, "column path"),
    "records.Understood": (Understood,
        "column format identifier ambiguous missing_written strays stray_examples notes "
        "warnings original spread_from made_by made_from"),
    "records.Upload": (Upload,
        "name path sha256 format rows skipped sheet sheets notes has_layout"),
    "records.ValuesFilter": (ValuesFilter, "kind column values keep"),
}  # fmt: skip
# Format 1's models learnt from values as they were written, so later files must be read so too.
AS_WRITTEN: dict[str, Any] = {"known_layout": NO_LAYOUT, "decode": False}


def _from_version_1(objects: Objects) -> None:
    systems = {}
    for understood in fields_of(objects, "records.Understood"):
        name = objects[understood["column"]["object"]]["fields"]["name"]
        systems[name] = understood.pop("code_system")
        understood["warnings"] = []  # its findings have them
    for column in fields_of(objects, "records.Column"):
        if column["name"] in systems:
            column["code_system"] = systems[column["name"]]
    for finding in fields_of(objects, "records.Finding"):
        finding["text"] = finding.pop("sentence")
    for choices in fields_of(objects, "records.Choices"):
        choices.update(AS_WRITTEN)


SCHEMA = Schema("records", _CLASSES, [_from_version_1])
