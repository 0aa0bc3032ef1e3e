"""Keeping the answer out of the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from cmr_desktop.core.progress import Progress
from cmr_desktop.learning import leaks
from cmr_desktop.learning.leaks import Leak, LeakKind
from cmr_desktop.learning.metrics import auc
from cmr_desktop.records.clinical_codes import listed_codes
from cmr_desktop.records.coding import among, relabel
from cmr_desktop.records.dataset import MISSING
from cmr_desktop.screening import presets
from cmr_desktop.screening.cohort import wanted_entries
from cmr_desktop.screening.parts import agreement
from cmr_desktop.screening.settings import CODED, DIAGNOSES, Part, Rule, ScreenSettings
from cmr_desktop.screening.sources import Source
from cmr_desktop.screening.terms import code_keys, term_matrix
from cmr_desktop.screening.words import mentions

IS_LABEL = "it is the label"
IS_PRINCIPAL = "the principal diagnosis gives the answer away"
IS_GROUPER = "a DRG or HRG is worked out from the principal diagnosis"
FOLLOWS_PRINCIPAL = "it follows from the principal diagnosis, as a DRG does"
UNNAMED = "the condition"

_MOSTLY_CASES = 0.9
_GROUPER_AGREEMENT, _GROUPER_AUC = 0.4, 0.7


@dataclass(frozen=True)
class OwnCodes:
    """What says outright that an encounter has the condition."""

    condition: str
    codes: tuple[str, ...] = ()
    are_procedures: bool = False
    with_asthma: bool = False  # the asthma presets are withheld too
    words: tuple[str, ...] = ()

    def naming(self, source: Source) -> np.ndarray:
        """Which of a source's entries are the condition's codes, or its name."""
        found = np.zeros(len(source.entries), bool)
        if self.condition != UNNAMED:
            found |= mentions(source.entries, self.condition)
        if source.part in CODED and (source.part is Part.PROCEDURE) == self.are_procedures:
            found |= listed_codes(source.entries, self.codes, source.system, prefix=True)
        return found | presets.asthma_codes(source) if self.condition == presets.ASTHMA else found

    def withhold(self, source: Source) -> Source:
        unwanted = self.naming(source)
        if self.with_asthma:
            unwanted |= presets.asthma_codes(source)
        if source.part is Part.TEXT:
            unwanted |= among(source.entries, self.words)
        return source.without(unwanted)


@dataclass(frozen=True, eq=False)
class Guarded:
    inputs: tuple[Source, ...]
    left_out: dict[str, str]  # each source's name, and why
    own: OwnCodes


def guard(
    sources: Sequence[Source], labels: np.ndarray, settings: ScreenSettings, progress: Progress
) -> Guarded:
    """This sees every row's label, but it only ever takes information away."""
    rule = settings.cases
    assert rule is not None
    offered = [source for source in sources if is_offered(source, settings)]
    left_out = {}
    for source in sources:
        progress.check()
        is_examined = source in offered or source.part in DIAGNOSES
        if reason := _by_kind(source, rule) or (is_examined and _by_value(source, labels)):
            left_out[source.name] = reason
    dropped = [source for source in sources if source.name in left_out]
    own = _own_codes(sources, dropped, labels, settings)
    if settings.inflated:
        kept = [s for s in offered if s.part in CODED or left_out.get(s.name) is None]
        names = {source.name for source in kept}
        return Guarded(tuple(kept), {n: why for n, why in left_out.items() if n not in names}, own)

    texts = [own.withhold(source) for source in offered if source.part is Part.TEXT]
    own = replace(own, words=_deciding_words(texts, labels))
    principals = [source for source in dropped if source.part in DIAGNOSES]
    inputs = []
    for source in (own.withhold(each) for each in offered if each.name not in left_out):
        progress.check()
        if reason := _once_withheld(source, principals, labels):
            left_out[source.name] = reason
        else:
            inputs.append(source)
    return Guarded(tuple(inputs), left_out, own)


def is_offered(source: Source, settings: ScreenSettings) -> bool:
    if settings.columns is None:
        return source.part is not Part.OTHER
    return source.is_among(settings.columns)


def _by_kind(source: Source, rule: Rule) -> str:
    if source.is_among(rule.columns) and source.part not in CODED:
        return IS_LABEL
    return {Part.PRINCIPAL: IS_PRINCIPAL, Part.GROUPER: IS_GROUPER}.get(source.part, "")


def _by_value(source: Source, labels: np.ndarray) -> str:
    # The rest of a list still has the cell's labels, whose first codes are no part of it.
    is_whole = source.name == source.column.name
    if (
        is_whole
        and source.part is not Part.ADMITTING
        and leaks.value_decides(source.column, labels)
    ):
        is_list = source.part in CODED and (np.diff(source.owners) == 0).any()
        return "" if is_list else Leak(source.name, LeakKind.VALUE).reason
    return ""


def _once_withheld(source: Source, principals: Sequence[Source], labels: np.ndarray) -> str:
    """Taking a code out of a column can leave a blank that says as much."""
    column = source.emptied()
    kind: LeakKind | None = None
    if source.part is Part.ADMITTING:
        # One telling diagnosis, such as wheezing, is a finding and no leak.
        if leaks.deciding_levels(column.codes, labels)[MISSING]:
            return "with the label’s codes removed, its blanks would give the answer away"
        kind = LeakKind.VALUE if leaks.value_decides(column, labels) else None
    elif source.part not in (*CODED, Part.TEXT):
        kind = leaks.leak_kind(column, labels)
    elif source.part is Part.TEXT and leaks.missingness_decides(column, labels):
        kind = LeakKind.MISSING
    if kind:
        return Leak(source.name, kind).reason
    could_be_grouper = source.part in (Part.OTHER, Part.SECONDARY) and source.name == column.name
    if (
        could_be_grouper
        and any(agreement(each.column, column) >= _GROUPER_AGREEMENT for each in principals)
        and auc(labels, leaks.held_out_rates(column.codes, labels)) >= _GROUPER_AUC
    ):
        return FOLLOWS_PRINCIPAL
    return ""


def _own_codes(
    sources: Sequence[Source],
    dropped: Sequence[Source],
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
        share_asthmatic > 0.5
        or mentions(pa.array([*rule.columns, *rule.values]), presets.ASTHMA).any()
        or (rule.values == (presets.ASTHMA_DRG,) and any(map(presets.is_apr_drg, named)))
    )
    condition = " ".join(settings.condition.split()) or (presets.ASTHMA if is_asthma else UNNAMED)
    return OwnCodes(
        condition=presets.ASTHMA if condition.lower() == presets.ASTHMA else condition,
        codes=codes,
        are_procedures=bool(coded) and all(source.part is Part.PROCEDURE for source in coded),
        with_asthma=bool(is_asthma or not coded),
    )


def _deciding(source: Source, labels: np.ndarray) -> list[str]:
    """The codes, and groups of codes, that make an encounter a case in this column."""
    found: list[str] = []
    is_definition = leaks.value_decides(source.column, labels)
    for keys in code_keys(source)[::-1]:
        places = np.full(len(source.column.labels), -1)
        places[source.owners[::-1]] = np.arange(len(keys))[::-1]
        column = relabel(source.column, keys.take(pa.array(places, mask=places < 0)).fill_null(""))
        rows, cases = np.bincount(column.codes), np.bincount(column.codes, labels)
        decides = leaks.deciding_levels(column.codes, labels, least_share=0)
        if is_definition:
            decides |= (cases >= _MOSTLY_CASES * rows) & (cases > 1)
        decides[MISSING] = False
        codes = column.labels.take(np.flatnonzero(decides)).to_pylist()
        found += [code for code in codes if not code.startswith(tuple(found))]
    return found


def _deciding_words(texts: Sequence[Source], labels: np.ndarray) -> tuple[str, ...]:
    if not texts:
        return ()
    matrix, terms = term_matrix(texts, Progress())
    rows, cases = (weights.astype(float) @ matrix for weights in (np.ones(len(labels)), labels))
    return tuple(terms.keys.filter(leaks.are_deciding(rows, cases, labels)).to_pylist())
