"""A review's tables and chart. None holds a note or, in a report, a reviewer's name."""

import numpy as np

from cmr_desktop.core.audience import Audience
from cmr_desktop.core.counts import NOBODY, Counted
from cmr_desktop.core.drafts import (
    Count,
    Draft,
    DraftColumn,
    Plot,
    ScreenOnly,
    Shape,
    Statistic,
    Words,
)
from cmr_desktop.core.exhibits import exhibit
from cmr_desktop.core.tables import Field, Kind
from cmr_desktop.learning.metrics import Estimate
from cmr_desktop.screening.counting import Counting
from cmr_desktop.screening.result import ScreenRun
from cmr_desktop.screening.review.figures import Figures
from cmr_desktop.screening.review.state import UNREAD, ChartReview, Side
from cmr_desktop.screening.review.verdicts import Agreement, Answer, agreements

SIDES = {Side.UNCODED: "Not coded as a case", Side.CODED: "Coded as a case"}
NOT_READ = "Not read"


@exhibit("screening.verdicts")
def verdicts(audience: Audience, run: ScreenRun) -> Draft:
    review, size = run.review, len(run.cohort)
    counting = audience.once(Counting, run.cohort)
    sides = [side for side in SIDES if side is Side.UNCODED or review.read(side).any()]
    answers = {answer.value: review.said(answer) for answer in Answer}
    answers[NOT_READ] = review.answers == UNREAD
    blocks = np.repeat(np.arange(len(sides)), len(answers))

    def cells(within: list[np.ndarray]) -> list[np.ndarray]:
        return [(side & each)[:size] for side in within for each in answers.values()]

    are_read = np.flatnonzero(np.tile([name != NOT_READ for name in answers], len(sides)))
    every, sampled = (cells(list(map(which, sides))) for which in (review.on, review.sampled))
    columns = (
        Words("Coding", [SIDES[sides[at]] for at in blocks]),
        Words("Verdict", list(answers) * len(sides)),
        Count("Encounters", counting.each(every), subtotals=[are_read]),
        Count("In the sample", counting.each(sampled), explanation="Reached in the order drawn"),
    )
    note = (
        "Only the sample is used to estimate. An encounter on which reviewers differ is Unsure "
        "until it is settled, and so is one in the sample that was skipped."
    )
    return Draft("Verdicts of the review", columns, note, blocks=blocks, has_totals=True)


@exhibit("screening.coding")
def coding(audience: Audience, run: ScreenRun) -> Draft | None:
    figures = Figures(audience, run)
    measures = {
        "Prevalence, as coded": Estimate(figures.coded_prevalence, np.nan, np.nan),
        "Prevalence, corrected": figures.prevalence,
        "Sensitivity of the coding": figures.sensitivity,
        "PPV of the coding": figures.ppv,
    }
    measures = {name: each for name, each in measures.items() if not np.isnan(each.value)}
    if len(measures) < 2:
        return None
    values = np.array([(each.value, each.low, each.high) for each in measures.values()]).T
    step, style = (0.0001, ".2%") if figures.coded_prevalence < 0.01 else (0.001, ".1%")
    columns = [
        Words("Measure", list(measures)),
        *(
            Statistic(heading, each, NOBODY, step, style)
            for heading, each in zip(("Estimate", "From", "To"), values, strict=True)
        ),
    ]
    note = "From and to are 95% intervals. Prevalence is the share of the screened encounters."
    return Draft("The coding against the review", columns, note)


@exhibit("screening.cases")
def cases(audience: Audience, run: ScreenRun) -> Plot[Draft] | None:
    figures = Figures(audience, run)
    missed = figures.missed
    bars = {
        "Coded as cases": figures.coded,
        "Missed: low end": missed.low,
        "Missed: estimate": missed.value,
        "Missed: high end": missed.high,
    }
    if np.isnan(values := np.array(list(bars.values()), float)).any():
        return None
    words = "The cases that were coded, beside the estimate of those missed and its 95% interval."
    columns = Words("Which", list(bars)), Statistic("Cases", values, NOBODY, 1, ",.0f")
    table = Draft("Cases coded and missed", columns, words)
    return Plot(table.title, Shape.BARS, table, "Which", ("Cases",), words, "Encounters")


def _least_kappa(audience: Audience, pairs: list[Agreement], both: Counted) -> Statistic:
    """Good agreement has few differences, which hide kappa. This takes them to be the most."""
    least = np.floor([10 * pair.least_kappa(audience.smallest - 1) for pair in pairs]) / 10
    return Statistic("Kappa at least", least, both, 0.1, ".1f")


@exhibit("screening.reviewers")
def reviewers(audience: Audience, run: ScreenRun) -> Draft | None:
    if not (pairs := pairs_of(run.review)):
        return None
    counting, size = audience.once(Counting, run.cohort), len(run.cohort)
    differed = counting.each([pair.rows[pair.differs] for pair in pairs])
    both = counting.each([pair.rows for pair in pairs])
    kappas = np.array([(p.kappa.value, p.kappa.low, p.kappa.high) for p in pairs]).T
    is_read = run.review.answers[:size] != UNREAD
    least = [] if audience.is_exact else [_least_kappa(audience, pairs, both)]
    columns: tuple[DraftColumn, ...] = (
        Words("Pair", [str(number) for number in range(1, len(pairs) + 1)]),
        ScreenOnly(Field.of_text("Reviewers", (" and ".join(pair.reviewers) for pair in pairs))),
        Count("Read by both", both, ("Agreed", "Differed")),
        Count("Agreed", counting.each([pair.rows[~pair.differs] for pair in pairs])),
        Count("Differed", differed),
        Statistic("Kappa", kappas[0], differed, 0.05, ".2f"),
        *least,
        ScreenOnly(Field("Kappa from", Kind.STATISTIC, kappas[1], style=".2f")),
        ScreenOnly(Field("Kappa to", Kind.STATISTIC, kappas[2], style=".2f")),
        Count("Read by anyone", counting.each([is_read] * len(pairs)), is_listed=False),
    )
    note = "Before any disagreement was settled. A kappa of 0 is chance, and 1 is full agreement."
    return Draft("Agreement between reviewers", columns, note, has_totals=True)


def pairs_of(review: ChartReview) -> list[Agreement]:
    size = len(review.scores)
    twice = {row: each for row, each in review.opinions.items() if len(each.latest) > 1}
    return agreements({row: each for row, each in twice.items() if row < size})
