"""Matched controls: for each case, the records without the outcome that lie nearest in features."""

import numpy as np

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.learning.metrics import ratio
from cmr_desktop.prediction.description import term_values
from cmr_desktop.prediction.preparation import Encoder
from cmr_desktop.records.dataset import Dataset

BALANCED = 0.1  # the usual limit on a standardised difference
MOST_MATCHED = 500_000  # records; the work grows with their square
_DISTANCES_AT_ONCE = 8_000_000


def nearest_controls(
    cases: np.ndarray,
    pool: np.ndarray,
    patients: np.ndarray,
    each: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a row of `cases` and a row of `pool`, whose `patients` are each used only once.

    Cases choose in random order, and each has one control before any has a second.
    """
    centre = pool.mean(axis=0)
    cases, pool = cases - centre, pool - centre
    cost = np.einsum("ij,ij->i", pool, pool) / 2  # ranks as the distance does, less a product
    by_patient = np.argsort(patients, stable=True)
    first = np.searchsorted(patients[by_patient], patients)
    last = np.searchsorted(patients[by_patient], patients, side="right")
    queue = np.concatenate([rng.permutation(len(cases)) for _ in range(each)])
    queue = queue[: len(np.unique(patients))]
    chosen, step = np.zeros(len(queue), np.int64), max(_DISTANCES_AT_ONCE // len(pool), 1)
    for start in range(0, len(queue), step):
        progress.report(start / len(queue), "Matching")
        for at, products in enumerate(cases[queue[start : start + step]] @ pool.T, start):
            chosen[at] = nearest = np.subtract(cost, products, out=products).argmin()
            cost[by_patient[first[nearest] : last[nearest]]] = np.inf
    order = np.argsort(queue, stable=True)
    return queue[order], chosen[order]


def balance_table(
    dataset: Dataset,
    encoder: Encoder,
    before: tuple[np.ndarray, np.ndarray],
    after: tuple[np.ndarray, np.ndarray],
    progress: Progress,
) -> Table:
    """Each term among cases and controls. Both differences are over the spread before matching."""
    terms, sets = encoder.terms, (*before, *after)
    means, variances = np.full((2, len(sets), len(terms)), np.nan)
    sizes = np.zeros((len(sets), len(terms)), int)
    for at, term in enumerate(terms):
        progress.check()
        values = term_values(dataset, encoder, term)
        for place, rows in enumerate(sets):
            known = values[rows]
            if len(known := known[~np.isnan(known)]):
                means[place, at], variances[place, at] = known.mean(), known.var()
                sizes[place, at] = len(known)
    spread = np.sqrt((variances[0] + variances[1]) / 2)
    gaps = [ratio(means[at] - means[at + 1], spread) for at in (0, 2)]
    order = np.argsort(-np.nan_to_num(np.abs(gaps[0])), stable=True)
    is_number = np.array([terms[at].level is None for at in order])
    about = "The standardised difference between cases and controls"
    fields = [
        Field.of_text("Variable", (str(terms[at]) for at in order)),
        Field("Before", Kind.STATISTIC, gaps[0][order], style="+.3f", explanation=about),
        Field("After", Kind.STATISTIC, gaps[1][order], style="+.3f", explanation=about),
    ]
    counts = []
    sides = zip(("cases", "controls"), means[2:, order], sizes[2:, order], after, strict=True)
    for side, mean, size, rows in sides:
        share, average = np.where(is_number, np.nan, mean), np.where(is_number, mean, np.nan)
        headings = f"{side.capitalize()} (n)", f"All {side} (n)"
        fields += [
            Field(f"Mean, {side}", Kind.STATISTIC, average, style=",.2f"),
            Field(f"% of {side}", Kind.DERIVED, share, style=".1%", counts=headings),
        ]
        counts += [
            Field(headings[0], Kind.COUNT, np.round(share * len(rows)), style=",.0f"),
            Field(f"Known, {side}", Kind.COUNT, size, explanation="Those with a value"),
            Field(headings[1], Kind.COUNT, np.full(len(terms), len(rows))),
        ]
    return Table("the balance of the matched controls", (*fields, *counts))
