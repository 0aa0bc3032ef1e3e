"""Curves and measures of accuracy, for both kinds of model, from protected counts."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from cmr_desktop.learning.metrics import Curve, Estimate, ratio, wilson_bounds
from cmr_desktop.reports.control.drafts import Classified, Count, Derived, Draft, Statistic, Words
from cmr_desktop.reports.control.people import Counted
from cmr_desktop.reports.control.protected import Protected
from cmr_desktop.reports.document import Chart, Shape
from cmr_desktop.reports.sections.release import Release

FOUND, MISSED, FLAGGED, CLEARED = "Cases found", "Cases missed", "Others flagged", "Others cleared"
SENSITIVITY, FALSE_POSITIVES = "Sensitivity", "False positives"
AUC = "AUC"
_MOST_BANDS = 20
# The cases, or else the others, whose scores are under the first cut-off and reach the second.
Between = Callable[[bool, float, float], Counted]


def accuracy_columns(cells: Sequence[Counted], sides: Sequence[Counted]) -> list[Classified]:
    """From cases found and missed and others flagged and cleared, and from all of each side."""

    def of_both(heading: str, right: str, wrong: str) -> Derived:
        return Derived(heading, (right, wrong), lambda a, b: ratio(a, a + b))

    return [
        *(Count(h, c) for h, c in zip((FOUND, MISSED, FLAGGED, CLEARED), cells, strict=True)),
        Count("Cases", sides[0], (FOUND, MISSED), is_listed=False),
        Count("Others", sides[1], (FLAGGED, CLEARED), is_listed=False),
        of_both(SENSITIVITY, FOUND, MISSED),
        of_both("Specificity", CLEARED, FLAGGED),
        of_both("PPV", FOUND, FLAGGED),
        of_both("NPV", CLEARED, MISSED),
    ]


def interval_columns(top: str, bottom: str) -> Iterator[Derived]:
    def bound(side: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        return lambda a, b: wilson_bounds(np.minimum(a, b), b)[side]

    for side, heading in enumerate(("From", "To")):
        yield Derived(heading, (top, bottom), bound(side))


def estimate_columns(
    heading: str, estimates: Sequence[Estimate], behind: Counted, places: int, sign: str = ""
) -> Iterator[Statistic]:
    values = np.array([(each.value, each.low, each.high) for each in estimates]).reshape(-1, 3)
    for suffix, each in zip(("", " from", " to"), values.T, strict=True):
        yield Statistic(heading + suffix, each, behind, 10.0**-places, f"{sign}.{places}f")


def fewer(first: Counted, second: Counted) -> Counted:
    """A measure that compares two groups rests on the smaller."""
    return Counted(
        np.minimum(first.records, second.records), np.minimum(first.people, second.people)
    )


def said_estimate(table: Protected, heading: str, row: int) -> str:
    value, low, high = (table.said(heading + suffix, row) for suffix in ("", " from", " to"))
    return value + f" (95% interval {low} to {high})" * bool(low and high)


def roc_chart(
    release: Release, title: str, noun: str, curves: Mapping[str, tuple[Curve, Between]]
) -> Chart:
    """Each step of a true curve is one record, so scores are cut into bands that can be counted."""
    names, numbers, cases, others = list[str](), list[str](), list[Counted](), list[Counted]()
    nobody = Counted.of([0])
    for name, (curve, between) in curves.items():
        edges = _edges(release, curve, between)
        names += [name] * len(edges)
        numbers += map(str, range(len(edges)))
        for side, counts in ((True, cases), (False, others)):
            counts += [nobody, *map(between, [side] * len(edges), edges, edges[1:])]
    group = np.unique(names, return_inverse=True)[1]
    is_start = np.array(numbers) == "0"

    def cumulative(counts: np.ndarray) -> np.ndarray:
        counts, found = np.where(is_start, 0, counts), np.zeros(len(counts))
        for rows in (group == each for each in np.unique(group)):
            found[rows] = ratio(np.cumsum(counts[rows]), counts[rows].sum())
        return found

    columns = (
        Words(noun, names),
        Words("Band", numbers),
        Count("Cases in band", Counted.joining(*cases)),
        Count("Others in band", Counted.joining(*others)),
        Derived(SENSITIVITY, ("Cases in band",), cumulative, ".1%"),
        Derived(FALSE_POSITIVES, ("Others in band",), cumulative, ".1%"),
    )
    table = release.protect(Draft(title, columns, blocks=group))
    words = (
        "The share of cases found against the share of others flagged, as the cut-off falls. A "
        "curve nearer the top left is better, and the diagonal is guessing. Scores are grouped in "
        "bands, so the curves are coarser than on the screen."
    )
    across = "False positives (1 − specificity)"
    return Chart(
        title, Shape.LINES, table, FALSE_POSITIVES, (SENSITIVITY,), words, across, SENSITIVITY,
        noun, diagonal=True,
    )  # fmt: skip


def _edges(release: Release, curve: Curve, between: Between) -> list[float]:
    """Falling cut-offs, between any two of which there are enough cases and enough others."""

    def is_enough(upper: float, lower: float) -> bool:
        sides = Counted.joining(between(True, upper, lower), between(False, upper, lower))
        return not release.control.rule or bool(release.control.allows(sides).all())

    edges = [np.inf]
    for cutoff in curve.cutoffs[curve.landmarks(_MOST_BANDS + 1)][1:-1].tolist():
        if is_enough(edges[-1], cutoff) and is_enough(cutoff, -np.inf):
            edges.append(cutoff)
    return [*edges, -np.inf]
