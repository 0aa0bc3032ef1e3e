"""Keeping the answer out of the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pyarrow as pa

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning import code_leaks, leaks
from cmr_desktop.learning.leaks import Leak, LeakKind
from cmr_desktop.records.agreement import restates
from cmr_desktop.records.clinical_codes import listed_codes
from cmr_desktop.records.coding import among, matching
from cmr_desktop.records.dataset import MISSING, Role
from cmr_desktop.screening import presets
from cmr_desktop.screening.cohort import wanted_entries
from cmr_desktop.screening.settings import CODED, DIAGNOSES, FieldKind, ScreenSettings
from cmr_desktop.screening.sources import TermSource
from cmr_desktop.screening.terms import code_keys, term_matrix
from cmr_desktop.screening.words import mentions

UNNAMED = "the condition"

_MOSTLY_ASTHMA, _TELLING_ODDS = 0.75, 4
_MOST_MADE, _MOST_BLANKED = 2 / 3, 0.5  # of a column's blanks, and of the cases


class Reason(StrEnum):
    IS_LABEL = "it is the label"
    IS_PRINCIPAL = "the principal diagnosis gives the answer away"
    IS_GROUPER = "a DRG, an HRG or a comorbidity score is worked out from the diagnoses"
    FOLLOWS_PRINCIPAL = "it follows from the principal diagnosis, as a DRG does"
    BLANKS_TELL = "with the label’s codes removed, its blanks would give the answer away"


@dataclass(frozen=True)
class Twin:
    column: str

    def __str__(self) -> str:
        return f"it holds the same information as ‘{self.column}’"


WhyLeftOut = Reason | Twin | Leak


@dataclass(frozen=True)
class OwnCodes:
    """What says outright that an encounter has the condition."""

    condition: str
    codes: tuple[str, ...] = ()
    are_procedures: bool = False
    with_asthma: bool = False  # the asthma presets are withheld too
    words: tuple[str, ...] = ()

    def naming(self, source: TermSource) -> np.ndarray:
        """Which of a source's entries are the condition's codes, or its name."""
        found = np.zeros(len(source.entries), bool)
        if self.condition != UNNAMED:
            found |= mentions(source.entries, self.condition)
        if source.part in CODED and (source.part is FieldKind.PROCEDURE) == self.are_procedures:
            found |= listed_codes(source.entries, self.codes, source.system, prefix=True)
        return found | presets.asthma_codes(source) if self.condition == presets.ASTHMA else found

    def withhold(self, source: TermSource) -> TermSource:
        unwanted = self.naming(source)
        if self.with_asthma:
            unwanted |= presets.asthma_codes(source)
        if source.part is FieldKind.TEXT:
            unwanted |= among(source.entries, self.words)
        return source.without(unwanted)


@dataclass(frozen=True, eq=False)
class Guarded:
    inputs: tuple[TermSource, ...]
    left_out: dict[str, WhyLeftOut]  # by each source's name
    own: OwnCodes
    trainable: np.ndarray  # the other encounters are scored, but never learnt from


def guard(
    sources: Sequence[TermSource], labels: np.ndarray, settings: ScreenSettings, progress: Progress
) -> Guarded:
    """This sees every row's label, but it only ever takes information away."""
    rule = settings.cases
    assert rule is not None
    offered = [source for source in sources if is_offered(source, settings)]
    named = [source for source in sources if source.is_among(rule.columns)]
    left_out: dict[str, WhyLeftOut] = {}
    reason: WhyLeftOut | None
    for source in sources:
        progress.check()
        reason = _by_kind(source, named)
        # The label's own codes are about to be taken out of it, and they are what decides.
        is_searched = source in named and source.part is FieldKind.SECONDARY
        if not (reason or is_searched) and (source in offered or source.part in DIAGNOSES):
            reason = _by_value(source, labels)
        if reason:
            left_out[source.name] = reason
    # A list is not compared whole: the other codes in it are honest evidence.
    answers = [
        s
        for s in sources
        if s.name in left_out
        and s.part is not FieldKind.GROUPER
        and not (s.is_list or s.is_part_of_cells)
    ]
    for source in (
        each for each in offered if each.name not in left_out and not each.is_part_of_cells
    ):
        progress.check()
        if twin := next((s for s in answers if restates(source.column, s.column)), None):
            left_out[source.name] = Twin(twin.origin)
    dropped = [source for source in sources if source.name in left_out]
    own = _own_codes(sources, dropped, labels, settings)
    trainable = np.ones(len(labels), bool)
    if settings.inflated:
        kept = [s for s in offered if s.name not in left_out or s.part in DIAGNOSES]
        names = {source.name for source in kept}
        still_out = {name: why for name, why in left_out.items() if name not in names}
        return Guarded(tuple(kept), still_out, own, trainable)

    texts = [own.withhold(source) for source in offered if source.part is FieldKind.TEXT]
    own = replace(own, words=_deciding_words(texts, labels, progress))
    principals = [source for source in dropped if source.part in DIAGNOSES]
    inputs = []
    for whole in (each for each in offered if each.name not in left_out):
        progress.check()
        source = own.withhold(whole)
        blanked = _telling_blanks(whole, source)
        if blanked[labels].mean() > _MOST_BLANKED:
            left_out[source.name] = Reason.BLANKS_TELL
        elif reason := _once_withheld(source, principals, labels):
            left_out[source.name] = reason
        else:
            inputs.append(source)
            trainable &= ~blanked
    return Guarded(tuple(inputs), left_out, own, trainable)


def is_offered(source: TermSource, settings: ScreenSettings) -> bool:
    if source.column.role is Role.IGNORED:
        return False
    if settings.columns is None:
        return source.part is not FieldKind.OTHER
    return source.is_among(settings.columns)


def _by_kind(source: TermSource, named: Sequence[TermSource]) -> Reason | None:
    """Codes sought in many columns, or in a list, leave the other codes there worth having."""
    if source.part is FieldKind.PRINCIPAL:
        return Reason.IS_PRINCIPAL
    if source in named and (source.part not in CODED or (len(named) == 1 and not source.is_list)):
        return Reason.IS_LABEL
    return Reason.IS_GROUPER if source.part is FieldKind.GROUPER else None


def _by_value(source: TermSource, labels: np.ndarray) -> Leak | None:
    # A list's cells include the label's own codes, and an admitting diagnosis's may.
    if source.is_list or source.name != source.column.name or source.part is FieldKind.ADMITTING:
        return None
    is_leak = leaks.value_decides(source.column, labels)
    return Leak(source.name, LeakKind.VALUE) if is_leak else None


def _telling_blanks(whole: TermSource, withheld: TermSource) -> np.ndarray:
    """Where an admitting diagnosis is seldom blank, taking a code out leaves a gap that tells."""
    blank, was_blank = (each.emptied().codes == MISSING for each in (withheld, whole))
    made = blank & ~was_blank
    return made & (whole.part is FieldKind.ADMITTING and made.sum() > _MOST_MADE * blank.sum())


def _once_withheld(
    source: TermSource, principals: Sequence[TermSource], labels: np.ndarray
) -> WhyLeftOut | None:
    column = source.emptied()
    kind: LeakKind | None = None
    if source.part is FieldKind.ADMITTING:  # one telling diagnosis, such as wheezing, is no leak
        kind = LeakKind.VALUE if leaks.value_decides(column, labels) else None
    elif source.part in (
        FieldKind.DISCHARGE,
        FieldKind.OTHER,
    ):  # an infant's age is honest evidence
        kind = leaks.leak_kind(column, labels)
    elif source.part is FieldKind.TEXT and leaks.missingness_decides(column, labels):
        kind = LeakKind.MISSING
    if kind:
        return Leak(source.name, kind)
    could_be_grouper = source.part is FieldKind.OTHER or (
        source.part is FieldKind.SECONDARY and matching(source.entries, r"\d{1,3}").all()
    )
    follows = (code_leaks.follows_from(column, each.column, labels) for each in principals)
    return Reason.FOLLOWS_PRINCIPAL if could_be_grouper and any(follows) else None


def _own_codes(
    sources: Sequence[TermSource],
    dropped: Sequence[TermSource],
    labels: np.ndarray,
    settings: ScreenSettings,
) -> OwnCodes:
    rule = settings.cases
    assert rule is not None
    named = [source for source in sources if source.is_among(rule.columns)]
    coded = [source for source in named if source.part in CODED]
    diagnoses = [source for source in dropped if source.part in DIAGNOSES]
    if coded:
        codes = tuple(value for value in rule.values if value)
        asthmatic = [s.rows_with(wanted_entries(rule, s) & presets.asthma_codes(s)) for s in coded]
    else:
        codes = tuple(sorted({code for each in diagnoses for code in _deciding(each, labels)}))
        asthmatic = [source.rows_with(presets.asthma_codes(source)) for source in diagnoses]
    share_asthmatic = np.any(asthmatic, axis=0)[labels].mean() if asthmatic else 0
    is_asthma = (
        share_asthmatic > _MOSTLY_ASTHMA
        or mentions(pa.array([*rule.columns, *rule.values]), presets.ASTHMA).any()
        or (rule.values == (presets.ASTHMA_DRG,) and any(map(presets.is_apr_drg, named)))
    )
    condition = " ".join(settings.condition.split()) or (presets.ASTHMA if is_asthma else UNNAMED)
    is_unknown = condition == UNNAMED and not codes
    return OwnCodes(
        condition=presets.ASTHMA if condition.lower() == presets.ASTHMA else condition,
        codes=codes,
        are_procedures=bool(coded) and all(source.part is FieldKind.PROCEDURE for source in coded),
        with_asthma=bool(is_asthma or (is_unknown and _asthma_tells(sources, labels))),
    )


def _asthma_tells(sources: Sequence[TermSource], labels: np.ndarray) -> bool:
    """A bare label may be asthma's. Its codes are then far commoner among cases, or far rarer."""
    for part in DIAGNOSES:
        has_code = np.zeros(len(labels), bool)
        for source in (each for each in sources if each.part is part):
            has_code |= source.rows_with(presets.asthma_codes(source))
        cells = np.bincount(2 * labels + has_code, minlength=4) + 0.5
        log_ratio, error = np.log(cells) @ [1, -1, -1, 1], np.sqrt((1 / cells).sum())
        if abs(log_ratio) - error > np.log(_TELLING_ODDS) and has_code.any():
            return True
    return False


def _deciding(source: TermSource, labels: np.ndarray) -> list[str]:
    """The codes, and groups of codes, that make an encounter a case in this column."""
    found: list[str] = []
    is_definition = leaks.value_decides(source.column, labels)
    for keys in code_keys(source)[::-1]:
        codes, broader = (
            code_leaks.defining_codes(source.firsts(keys), labels, is_definition),
            tuple(found),
        )
        found += [code for code in codes if not code.startswith(broader)]
    return found


def _deciding_words(
    texts: Sequence[TermSource], labels: np.ndarray, progress: Progress
) -> tuple[str, ...]:
    if not texts:
        return ()
    matrix, terms = term_matrix(texts, progress)
    rows, cases = (weights.astype(float) @ matrix for weights in (np.ones(len(labels)), labels))
    return tuple(terms.keys.filter(leaks.are_deciding(rows, cases, labels)).to_pylist())
