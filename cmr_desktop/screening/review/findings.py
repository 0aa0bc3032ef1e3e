"""What a review has found, in sentences."""

from math import isnan

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.findings import Finding, Severity
from cmr_desktop.core.statements import Amount, Private, Statement, Typed, Value
from cmr_desktop.core.wording import counted
from cmr_desktop.learning.metrics import Estimate
from cmr_desktop.screening.counting import Counting
from cmr_desktop.screening.result import ScreenRun
from cmr_desktop.screening.review.estimate import FEWEST_DRAWN
from cmr_desktop.screening.review.exhibits import pairs_of
from cmr_desktop.screening.review.figures import AHEAD, Figures, Outlook, missed_in
from cmr_desktop.screening.review.state import UNREAD, Side
from cmr_desktop.screening.review.verdicts import Answer

_MUCH_UNDECIDED = 0.4
_WORTH_IT = "Further reading is still worth it"
_NOT_WORTH_IT = "Further reading is no longer worth it"
_TOO_SOON = (
    "Review has confirmed {confirmed} of {condition} that the coding missed. An estimate of them "
    "all needs {more} to be answered Yes or No in the queue’s order."
)
_NONE_YET = (
    "Review has confirmed no missed case of {condition} yet. An estimate needs {more} to be "
    "answered Yes or No in the queue’s order."
)
_TOO_FEW = (
    "Review confirmed too few missed cases of {condition}, if any, for their number or an estimate "
    "from them to be reported. The sample was {sample}."
)
_ALL_READ = "The coding missed {confirmed} of {condition}. Every other encounter was ruled out."
_NONE_FOUND = (
    "Review has found no missed case of {condition} in a sample of {sample}. The coding may still "
    "have missed up to {high} (95% interval)."
)
_WITH_NO_CODE = (
    ", of which about {value:,.0f} ({low:,.0f} to {high:,.0f}) have no code for it in any position"
)
_AT_LEAST = (
    "at least {:.0%}, with 95% confidence. Too few were wrongly coded, if any, for a closer figure"
)
_ESTIMATED = (
    "The coding missed about {value} cases of {condition} (95% interval {low} to {high}){bare}. "
    "Review has confirmed {confirmed}, with a sample of {sample}."
)


def findings(run: ScreenRun) -> list[Finding]:
    if not run.review.verdicts:
        return [invitation(run)]
    return [*filter(None, (verdict(run), corrected(run), outlook(run))), *details(run)]


def details(run: ScreenRun) -> list[Finding]:
    found = [*filter(None, (about_ppv(run), about_reviewers(run))), *_limits(run)]
    if absent := sum(row >= len(run.cohort) for row in run.review.opinions):
        which = Private(counted(absent, "encounter"), "some encounters")
        template = "Verdicts on {which} no longer among those screened are kept, but not counted."
        found.append(Finding.of(template, Severity.DETAIL, which=which))
    return found


def invitation(run: ScreenRun) -> Finding:
    return Finding.of(
        "No chart has been reviewed, so how many cases the coding missed is not yet known. "
        "Reading {some} not coded as cases, in the queue’s order, will estimate it.",
        Severity.ANSWER,
        some=Private(
            f"{min(run.review.can_read, np.count_nonzero(~run.cohort.labels)):,} of the encounters",
            "some of the encounters",
        ),
    )


def verdict(run: ScreenRun) -> Finding:
    review, missed = run.review, missed_in(run.review)

    def sentence(audience: Audience) -> Value:
        figures = Figures(audience, run)
        cases, bare = figures.missed, figures.with_no_code
        if not missed.is_estimated:
            template = _TOO_SOON if missed.confirmed or not audience.is_exact else _NONE_YET
        elif isnan(cases.value):
            template = _TOO_FEW
        elif missed.possible == missed.confirmed:
            template = _ALL_READ
        elif not missed.confirmed:
            template = _NONE_FOUND
        else:
            template = _ESTIMATED
        values: dict[str, Value] = {
            "condition": _among_whom(run),
            "confirmed": _amount(run, review.said(Answer.YES) & review.on(Side.UNCODED), "case"),
            "sample": _amount(run, review.sampled(Side.UNCODED)),
            "more": Private(f"{FEWEST_DRAWN - missed.decided} more", "more"),
            "bare": "" if isnan(bare.value) else _WITH_NO_CODE.format(**vars(bare)),
            **{name: f"{each:,.0f}" for name, each in vars(cases).items()},
        }
        return Statement(template, {k: v for k, v in values.items() if f"{{{k}}}" in template})

    return Finding.of("{sentence}", Severity.ANSWER, sentence=sentence)


def _among_whom(run: ScreenRun) -> Value:
    ages = f" in patients under {run.settings.under_age}" if run.settings.under_age else ""
    return Statement.of("{condition}{ages}", condition=Typed(run.condition), ages=ages)


def corrected(run: ScreenRun) -> Finding | None:
    def sentence(audience: Audience) -> str:
        figures = Figures(audience, run)
        if isnan(figures.sensitivity.value):
            return "The coding’s sensitivity and the corrected prevalence cannot be given."
        style = ".2%" if figures.coded_prevalence < 0.01 else ".1%"
        return (
            f"The coding’s sensitivity is {_share(figures.sensitivity)}, and the corrected "
            f"prevalence is {_share(figures.prevalence, style)}, against "
            f"{figures.coded_prevalence:{style}} as coded"
            + (", if every coded case is a true one." if isnan(figures.ppv.value) else ".")
        )

    is_estimated = missed_in(run.review).is_estimated
    return Finding.of("{sentence}", Severity.ANSWER, sentence=sentence) if is_estimated else None


def about_ppv(run: ScreenRun) -> Finding:
    def sentence(audience: Audience) -> Value:
        if isnan((ppv := Figures(audience, run).ppv).low):
            return "Too few coded cases, if any, have been checked to give the coding’s PPV."
        return Statement.of(
            "In a random sample of {sample}, the coding’s PPV is {ppv}.",
            sample=_amount(run, run.review.sampled(Side.CODED), "coded case"),
            ppv=_AT_LEAST.format(ppv.low) if isnan(ppv.value) else _share(ppv),
        )

    severity = Severity.ANSWER if run.review.read(Side.CODED).any() else Severity.DETAIL
    return Finding.of("{sentence}", severity, sentence=sentence)


def outlook(run: ScreenRun) -> Finding | None:
    review, missed = run.review, missed_in(run.review)
    if not missed.is_estimated or not (review.on(Side.UNCODED) & (review.answers == UNREAD)).any():
        return None
    ahead = Outlook.of(review)
    narrowing = "narrow the interval " + (
        f"by about {ahead.narrowing:.0%}" if ahead.narrowing < 1 else "greatly"
    )
    if missed.undecided > _MUCH_UNDECIDED:
        said = (
            "Decide the unsure and disputed encounters first: they account for "
            f"{missed.undecided:.0%} of the interval’s width."
        )
    elif ahead.is_worth_measuring:
        said = f"{_WORTH_IT}: the next {AHEAD} should find {_cases(ahead.finds)} and {narrowing}."
    elif ahead.is_worth_finding:
        said = (
            "Further reading would add little to the estimate, but the next "
            f"{AHEAD} under ‘Find them all’ should hold {_cases(ahead.finds_at_best)}."
        )
    else:
        best = _cases(ahead.finds_at_best)
        said = f"{_NOT_WORTH_IT}: {AHEAD} more should find {best} at best, or {narrowing}."
    instead = f"{_WORTH_IT if ahead.is_worth_reading else _NOT_WORTH_IT}."
    return Finding.of("{said}", Severity.DETAIL, said=Private(said, instead))


def about_reviewers(run: ScreenRun) -> Finding | None:
    """A report has kappa in a table, which hides it if it would give a small count back."""
    if not (pairs := pairs_of(run.review)):
        return None
    pair, disputed = pairs[0], len(run.review.disputed())
    said = (
        f"{' and '.join(pair.reviewers)} agree on {np.count_nonzero(~pair.differs):,} of "
        f"{counted(len(pair.rows), 'encounter')}: kappa {pair.kappa.describe('.2f')}. "
        + (f"Still to settle: {disputed:,}." if disputed else "None is left to settle.")
    )

    def sentence(audience: Audience) -> Value:
        if audience.is_exact:
            return said
        counting = audience.once(Counting, run.cohort)
        both, agreed = (counting.each([rows]) for rows in (pair.rows, pair.rows[~pair.differs]))
        return Statement.of(
            "Two reviewers both read {both}, and agreed on {agreed}.",
            both=Amount.of(both, "encounter"),
            agreed=Amount.of(agreed, ""),
        )

    return Finding.of("{sentence}", Severity.DETAIL, sentence=sentence)


def _limits(run: ScreenRun) -> list[Finding]:
    missed, found = missed_in(run.review), []
    undecided = missed.drawn - missed.decided
    if missed.is_estimated:
        # A report has this whether or not there are any, since it may not tell a zero.
        said = f"Unsure, disputed or skipped in the sample: {undecided:,}. " if undecided else ""
        template = (
            "{count}The interval for missed cases counts any undecided encounter as a case at its "
            "high end, and as none at its low end."
        )
        found.append(Finding.of(template, Severity.DETAIL, count=Private(said)))
    if missed.is_estimated and missed.unsampled:
        template = (
            "The sample does not yet speak for {which} added since it was drawn, so the interval "
            "allows for all of them to be cases. Read on in the queue."
        )
        which = Private(counted(missed.unsampled, "encounter"), "the encounters")
        found.append(Finding.of(template, Severity.CAUTION, which=which))
    return found


def _amount(run: ScreenRun, chosen: np.ndarray, noun: str = "encounter") -> Value:
    own = chosen[: len(run.cohort)]
    return lambda audience: Amount.of(audience.once(Counting, run.cohort).where(own), noun)


def _share(estimate: Estimate, style: str = ".0%") -> str:
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"


def _cases(expected: float) -> str:
    return f"about {counted(round(expected), 'case')}" if expected >= 1 else "less than 1 case"
