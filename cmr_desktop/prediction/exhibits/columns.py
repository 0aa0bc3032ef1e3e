"""Names and columns that several of the exhibits have."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted, ratio
from cmr_desktop.core.drafts import Count, Derived, DraftColumn, ScreenOnly, Statistic, share
from cmr_desktop.core.tables import Field, Kind
from cmr_desktop.core.wording import listed
from cmr_desktop.prediction.calibration import ratio_bounds
from cmr_desktop.prediction.code_sets import DEPTH, CodeSet, level_name
from cmr_desktop.prediction.counting import Tally
from cmr_desktop.prediction.result import (
    LaterOutcome,
    PredictionRun,
    Risks,
    Subgroup,
    TermSummary,
    Tested,
)
from cmr_desktop.prediction.settings import Model
from cmr_desktop.prediction.terms import Term

RECORDS, EVENTS, RATIO = "Records", "Records with the outcome", "Observed over expected"
_STEPS_OF_A_MEAN = np.array([0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 1000])
_MOST_NAMED = 6


def title_of(audience: Audience, what: str, tested: Tested, model: Model | None = None) -> str:
    if isinstance(tested, LaterOutcome):
        what += " on the later file"
    name = audience.name(tested.outcome.column)
    return f"{what}: {model}, {name}" if model else f"{what}: {name}"


def input_name(audience: Audience, run: PredictionRun, name: str) -> str:
    """Several columns of codes go by a name that the program gave them."""
    source = run.representation.predictors.by_name.get(name)
    return name if source and len(source.columns) > 1 else audience.name(name)


def term_words(audience: Audience, run: PredictionRun, terms: Iterable[Term]) -> list[Term]:
    """Each term as this audience may read it."""
    inputs = run.representation.predictors.inputs
    coded = {
        term: (source.columns[0], mark, code)
        for source in inputs
        if isinstance(source, CodeSet)
        for term, mark, code in zip(source.terms, source.marks, source.codes, strict=True)
    }

    def level_of(term: Term) -> str | None:
        if term not in coded:
            return term.level and audience.screen(audience.values(term.column, [term.level]))[0]
        column, mark, code = coded[term]
        (shown,) = audience.values(column, [code])
        return level_name(mark, code) if shown == code or mark[0] == DEPTH else shown

    return [Term(input_name(audience, run, term.column), level_of(term)) for term in terms]


def term_names(audience: Audience, run: PredictionRun, terms: Iterable[Term]) -> list[str]:
    return list(map(str, term_words(audience, run, terms)))


def subgroup_name(subgroup: Subgroup) -> str:
    return listed(subgroup.values, _MOST_NAMED, "or") or "any other value"


def percent_style(audience: Audience) -> str:
    return ".1%" if audience.is_exact else ".0%"


def on_screen(heading: str, values: np.ndarray, style: str, about: str) -> ScreenOnly:
    return ScreenOnly(Field(heading, Kind.STATISTIC, values, style=style, explanation=about))


def counted_on_screen(heading: str, counts: np.ndarray, about: str = "") -> ScreenOnly:
    return ScreenOnly(Field(heading, Kind.COUNT, counts, explanation=about))


def count_columns(run: PredictionRun, tally: Tally) -> Iterator[DraftColumn]:
    yield Count(RECORDS, tally.everyone)
    if run.by_patient:
        yield counted_on_screen("Patients", tally.patients)
    yield Count(EVENTS, tally.with_outcome)
    if run.by_patient:
        yield counted_on_screen("Patients with the outcome", tally.event_patients)


def rate_columns(risks: Risks) -> Iterator[DraftColumn]:
    behind, about = risks.tally.everyone, "The mean prediction"
    yield Statistic("Predicted", risks.predicted, behind, 0.005, ".1%", explanation=about)
    yield share("Observed", EVENTS, RECORDS, ".1%")


def ratio_columns(clustering: float) -> Iterator[Derived]:
    """From the counts and the mean prediction, which must come before them."""
    sources = EVENTS, RECORDS, "Predicted"
    about = "Events for each one that the risks add up to. 1 is ideal"
    yield Derived(RATIO, sources, lambda o, n, p: ratio(o, n * p), ".2f", explanation=about)

    def bound(side: int) -> Callable[..., np.ndarray]:
        return lambda o, n, p: ratio_bounds(o, n, p, clustering)[side]

    for side, end in enumerate(("from", "to")):
        yield Derived(f"Ratio {end}", sources, bound(side), ".2f", explanation="Its 95% interval")


def with_term(terms: TermSummary) -> np.ndarray:
    """The records that have the level or, for a number, any value."""
    return np.where(np.isnan(terms.having), terms.known, terms.having)


def mean_column(audience: Audience, heading: str, terms: TermSummary, known: Counted) -> Statistic:
    """It rests on the records that have a value, which may be far fewer than its group."""
    is_number = np.isnan(terms.having)  # a level's cell is blank, not hidden
    behind = Counted(*np.where(is_number, (known.records, known.people), NOBODY.people))
    steps = step_of_mean(audience, known.records)
    style = ",.2f" if audience.is_exact or (steps[is_number] < 0.1).any() else ",.1f"
    return Statistic(heading, terms.means, behind, steps, style)


def step_of_mean(audience: Audience, records: np.ndarray) -> np.ndarray:
    """So coarse that a mean of noughts and ones says no more than a rounded count."""
    least = audience.base / np.maximum(records, 1)
    return _STEPS_OF_A_MEAN[np.searchsorted(_STEPS_OF_A_MEAN, least)]
