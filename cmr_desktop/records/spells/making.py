"""The table of spells, with the columns that they add and an account of what was done."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.statements import Amount, ColumnName
from cmr_desktop.core.wording import counted, describe_day, listed, quoted
from cmr_desktop.records.choices import Spells
from cmr_desktop.records.coding import number_column, share_of_labels
from cmr_desktop.records.dataset import MISSING, CodeKind, Role
from cmr_desktop.records.meaning.dates import as_date
from cmr_desktop.records.meaning.findings import Finding, Level, warning
from cmr_desktop.records.meaning.values import Understood
from cmr_desktop.records.scores import published_scores
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.records.shaping.groups import Groups
from cmr_desktop.records.spells import diagnoses
from cmr_desktop.records.spells.episodes import Episodes, link_episodes
from cmr_desktop.records.spells.fields import FACTS, OWN, Fields, at_discharge, means
from cmr_desktop.records.spells.pathways import (
    READMISSION_DAYS,
    Pathways,
    Stays,
    follow_patients,
)

STAY, DIED, EMERGENCY = "Length of stay", "Died", "Emergency"
EARLIER, READMISSION = "Earlier emergencies", "Emergency readmission"


def added_names() -> tuple[str, ...]:
    scores = (score.name for score in published_scores())
    return STAY, DIED, EMERGENCY, EARLIER, *scores, READMISSION


def make_spells(frame: Frame, rule: Spells, spread: Mapping[str, int], progress: Progress) -> Frame:
    """`spread` says how many columns to add, at least, after the last of a family of codes."""
    frame = _without_clashes(frame)
    fields = Fields.of(frame, rule)
    families = diagnoses.code_families(frame)
    if not (fields.named("admitted", "spell") or any(map(diagnoses.lists_episodes, families))):
        raise InputError(
            "Spells need an admission date or a spell ID, and no column was recognised as either. "
            "Use headings such as ADMIDATE and PROVSPNOPS, or name the columns under Make spells "
            "on the Data tab."
        )
    progress.report(0, "Making spells")
    episodes = link_episodes(fields)
    groups = episodes.spells
    coded = [members for members in families if diagnoses.are_icd_10(members)]
    with ThreadPoolExecutor(1, "scoring") as thread:
        scores = thread.submit(lambda: list(_scores(coded, groups)))
        columns = _one_row_each(fields, groups, families, spread, progress)
        spells = Frame(columns, frame.source_rows[groups.firsts], frame.uploads[groups.firsts])
        progress.report(0.7, "Finding readmissions")
        fields = fields.of_spells(spells)
        stays = Stays.of(fields)
        pathways = follow_patients(fields, stays, rule.complete_until)
    earlier, readmission = history_columns(fields, pathways)
    own = (
        _added(
            STAY,
            stays.discharged - stays.admitted,
            "Days from admission to discharge",
            fields.named("admitted", "discharged", "end"),
        ),
        _added(
            DIED,
            stays.died,
            "1 where the spell ended in death",
            fields.named("outcome") or fields.named("destination"),
        ),
        _added(EMERGENCY, stays.emergency, "1 for an emergency admission", fields.named("method")),
    )
    findings = (
        *frame.findings,
        _account(len(frame), episodes, fields),
        *follow_up_account(pathways),
        *_warnings(episodes, fields, stays, pathways),
        *_about_scores(coded),
    )
    return replace(spells.adding(*own, earlier, *scores.result(), readmission), findings=findings)


def history_columns(fields: Fields, pathways: Pathways) -> tuple[Understood, Understood]:
    """The two that depend on the patient's other spells."""
    sources = fields.named("patient", "admitted", "method")
    return (
        _added(
            EARLIER,
            pathways.earlier_emergencies,
            "The patient’s earlier emergency admissions in the data",
            sources,
        ),
        _added(
            READMISSION,
            pathways.readmitted,
            f"1 for an emergency admission within {READMISSION_DAYS} days of discharge",
            (*sources, *fields.named("discharged", "outcome")),
        ),
    )


def follow_up_account(pathways: Pathways) -> Iterator[Finding]:
    if np.isnan(pathways.last_day):
        return
    known = pathways.readmitted[~np.isnan(pathways.readmitted)]
    share = f"{int(known.sum()):,} of {counted(len(known), 'spell')}"
    some = f"1 for {share}. It is " if len(known) else ""
    sentence = (
        f"‘{READMISSION}’ is {some}empty for deaths, and for "
        f"{counted(pathways.unfollowed, 'spell')} without "
        f"{READMISSION_DAYS} days of follow-up in data that run to "
        f"{describe_day(as_date(pathways.last_day))}."
    )
    if pathways.transfers:
        sentence += (
            f" Found {counted(pathways.transfers, 'transfer')} between hospitals. A transfer is no "
            "readmission, and the days run from the final discharge."
        )
    yield Finding(Level.NOTE, sentence)


def _without_clashes(frame: Frame) -> Frame:
    """The file's own column gives up a name that spells add."""
    if not (clashes := [name for name in added_names() if name in frame.names]):
        return frame
    columns = (
        replace(
            each,
            column=replace(each.column, name=each.name + OWN),
            original=False,
            made_from=(each.name,),
        )
        if each.name in clashes
        else each
        for each in frame.columns
    )
    return replace(frame, columns=tuple(columns)).noting(
        f"Spells add {quoted(clashes, 8)}, so the file’s own now end in ‘{OWN.strip()}’."
    )


def _one_row_each(
    fields: Fields,
    spells: Groups,
    families: Sequence[diagnoses.Family],
    spread: Mapping[str, int],
    progress: Progress,
) -> tuple[Understood, ...]:
    frame, taken = fields.frame, {*fields.frame.names, *added_names()}
    pooled: dict[str, list[Understood]] = {}
    for members in families:
        progress.check()
        last = members[-1].name
        for each in diagnoses.pooled(members, spells, spread.get(last, 0), taken):
            pooled.setdefault(each.spread_from or each.name, []).append(each)
    from_last, columns = at_discharge(frame, fields.names), []
    for each in frame.columns:
        progress.check()
        column = each.column
        if each.name in pooled:
            columns += pooled[each.name]
            continue
        if column.role in (Role.CODE, Role.TERM):
            codes = column.codes[spells.firsts]
        elif each.name in from_last:
            codes = spells.last_known(column.codes)
        else:
            codes = spells.first_known(column.codes)
        if each.name == fields.names.get("outcome"):  # whichever episode records the death
            deaths = spells.last_known(column.codes * means(column, "died")[column.codes])
            codes = np.where(deaths == MISSING, codes, deaths)
        columns.append(replace(each, column=replace(column, codes=codes)))
    return tuple(columns)


def _scores(families: Sequence[diagnoses.Family], spells: Groups) -> Iterator[Understood]:
    sources = [each.name for members in families for each in members]
    scores = published_scores()
    totals = [np.full(len(spells), np.nan)] * len(scores)
    if any(map(diagnoses.has_secondaries, families)):
        totals = diagnoses.scored(scores, families, spells)
    for score, values in zip(scores, totals, strict=True):
        added = _added(score.name, values, score.title, sources)
        # Like an HRG it is worked out from the codes, so it gives away an outcome that they define.
        yield replace(added, column=replace(added.column, code_kind=CodeKind.GROUP))


def _added(name: str, values: np.ndarray, meaning: str, sources: Sequence[str]) -> Understood:
    column = number_column(name, values)
    return Understood(column, meaning, original=False, made_from=tuple(sources))


def _account(rows: int, episodes: Episodes, fields: Fields) -> Finding:
    keys = fields.named("spell") or fields.named("patient", "provider", "admitted")
    made = f"Made {counted(len(episodes.spells), 'spell')} from {counted(rows, 'episode')}"
    made += "." if episodes.unlinked == rows else f", by {quoted(keys)}."
    left_out = {
        "repeated episode": episodes.repeated,
        "superseded unfinished episode": episodes.superseded,
    }
    gone = listed(counted(count, kind) for kind, count in left_out.items() if count)
    made += f" Left out {gone}." if gone else ""
    return Finding(Level.NOTE, f"{made} Added {quoted(added_names(), most=20)}.")


def _warnings(
    episodes: Episodes, fields: Fields, stays: Stays, pathways: Pathways
) -> Iterator[Finding]:
    nameless = int(fields["patient"].counts[MISSING]) if "patient" in fields.names else 0
    for count, noun, template in (
        (episodes.unlinked, "episode", "Found {some} with no spell ID, and no patient ID or "
         "admission date. Each counts as a spell."),
        (stays.backwards, "spell", "Found {some} with a discharge before the admission. Their "
         "length of stay and readmission are empty."),
        (pathways.overlapping, "spell", "Found {some} starting before the patient’s last had "
         "ended, and not marked as a transfer. Such a spell is not a readmission after that one."),
        (nameless, "spell", "Found {some} with no patient ID. They cannot be followed, so their "
         "readmission is empty, and they count as nobody’s readmission."),
    ):  # fmt: skip
        if count:
            yield warning(template, some=Amount(count, noun))
    if pathways.is_unlinked:
        yield warning(
            "No value of {patient} has more than one spell, so it does not follow patients, and "
            "{empty}. Give another column the role Patient ID.",
            patient=ColumnName(fields.names["patient"]),
            empty=_empty([EARLIER, READMISSION]),
        )
    if not fields.named("order", "start", "end") and (episodes.spells.sizes > 1).any():
        yield warning(
            "No column gives the order of a spell’s episodes. The one that ends in discharge is "
            "taken as the last, and the others are in the order of the file."
        )
    absent: list[str] = []
    empty: dict[str, None] = {}
    for facts, what, names in (
        (("patient",), "patient ID", (EARLIER, READMISSION)),
        (("admitted",), FACTS["admitted"], (STAY, EARLIER, READMISSION)),
        (("method",), FACTS["method"], (EMERGENCY, EARLIER, READMISSION)),
        (("discharged", "end"), FACTS["discharged"], (STAY, READMISSION)),
        (("outcome", "destination"), FACTS["outcome"], (DIED,)),
    ):
        if not fields.named(*facts):
            absent.append(what[0].lower() + what[1:])
            empty |= dict.fromkeys(names)
    if absent:
        yield warning(
            f"The episodes have no usable {listed(absent, last='or')}, so {_empty(list(empty))}."
        )
    if "patient" not in fields.names and any(each.is_withheld for each in fields.frame.columns):
        yield Finding(
            Level.NOTE,
            "An identifier such as the NHS number can link a patient’s spells. Give it the role "
            "Patient ID, or name it with --patient.",
        )


def _about_scores(families: Sequence[diagnoses.Family]) -> Iterator[Finding]:
    if not any(map(diagnoses.has_secondaries, families)):
        names = [score.name for score in published_scores()]
        yield warning(f"The episodes have no secondary diagnoses in ICD-10, so {_empty(names)}.")
        return
    labels = [each.column.labels for members in families for each in members]
    if len(max(labels, key=len)) > 20 and not any(
        share_of_labels(each, r".*[A-Za-z]\d\d\.?\d.*") for each in labels
    ):
        yield warning(
            "The diagnoses have only three characters. Conditions that need a fourth, such as "
            "diabetes, are missed by the Charlson and Elixhauser scores."
        )


def _empty(names: Sequence[str]) -> str:
    return f"{quoted(names)} {'is' if len(names) == 1 else 'are'} empty"
