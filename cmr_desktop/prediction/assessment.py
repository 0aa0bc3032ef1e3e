"""A fitted model on unseen records: its curves, calibration and subgroups."""

from collections.abc import Iterator, Sequence

import numpy as np

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.learning.labels import is_ethnicity
from cmr_desktop.learning.metrics import UNKNOWN, Z95, Curve, Estimate, auc_estimate, wilson_bounds
from cmr_desktop.learning.presenting import estimate_fields
from cmr_desktop.prediction.preparation import POOLED, band_names
from cmr_desktop.prediction.regression import fit_logistic
from cmr_desktop.prediction.results import Assessment
from cmr_desktop.records.dataset import BLANK_VALUE, MISSING, Column, ColumnType, Dataset, Role

RECORDS, PATIENTS, EVENTS = "Records", "Patients", "Records with the outcome"
FEWEST_FOR_AUC = 10
_CURVE_POINTS = 400
_MOST_GROUPS, _EVENTS_PER_GROUP = 10, 8
_MOST_LEVELS = 12
_AGE_BANDS = (18, 45, 65, 80)

Subgroup = tuple[str, str, np.ndarray]


def assess(
    events: np.ndarray,
    chances: np.ndarray,
    groups: np.ndarray | None,
    subgroups: Sequence[Subgroup],
    progress: Progress,
    together: np.ndarray | None = None,
) -> Assessment:
    """`together` marks rows that are not independent, if those are not simply the patients."""
    progress.check()
    return Assessment(
        auc_estimate(events, chances, groups if together is None else together),
        Curve.of(events, chances).thinned(_CURVE_POINTS),
        _calibration(events, chances, groups),
        _calibration_slope(events, chances, progress),
        float(events.sum() / max(chances.sum(), 1e-12)),
        _subgroups_table(events, chances, groups, subgroups),
    )


def count_fields(
    parts: Sequence[np.ndarray], events: np.ndarray, groups: np.ndarray | None
) -> list[Field]:
    """For each set of rows: its records, and those with the outcome, and the patients of each."""
    counts = {RECORDS: parts, EVENTS: [rows[events[rows]] for rows in parts]}
    fields = []
    for heading, sets in counts.items():
        fields.append(Field(heading, Kind.COUNT, np.array([len(rows) for rows in sets], int)))
        if groups is not None:
            people = np.array([len(np.unique(groups[rows])) for rows in sets], int)
            fields.append(Field(heading.replace(RECORDS, PATIENTS), Kind.COUNT, people))
    return fields


def subgroups_of(dataset: Dataset, names: Sequence[str] | None) -> list[Subgroup]:
    columns = [
        column
        for column in dataset.columns
        if (is_demographic(column) if names is None else column.name in names)
    ]
    return [(c.name, level, rows) for c in columns for level, rows in _levels(c) if len(rows)]


def is_demographic(column: Column) -> bool:
    return column.role in (Role.SEX, Role.AGE) or is_ethnicity(column)


def _levels(column: Column) -> Iterator[tuple[str, np.ndarray]]:
    if column.type is ColumnType.NUMBER and column.distinct > _MOST_LEVELS:
        assert column.values is not None
        values = column.values[column.codes]
        edges = _AGE_BANDS if column.role is Role.AGE else np.nanquantile(values, (0.25, 0.5, 0.75))
        thresholds = sorted(set(map(float, edges)))
        bands = np.where(np.isnan(values), -1, np.searchsorted(thresholds, values, side="right"))
        for at, name in enumerate(band_names(thresholds)):
            yield name, np.flatnonzero(bands == at)
    else:
        common = np.argsort(-column.counts[1:], stable=True)[:_MOST_LEVELS] + 1
        for code in sorted(common, key=column.label if column.values is None else int):
            yield column.label(code), np.flatnonzero(column.codes == code)
        yield POOLED, np.flatnonzero(~np.isin(column.codes, [MISSING, *common]))
    yield BLANK_VALUE, np.flatnonzero(column.codes == MISSING)


def _rates(parts: Sequence[np.ndarray], events: np.ndarray, chances: np.ndarray) -> list[Field]:
    observed, predicted = (
        np.array([each[rows].mean() for rows in parts]) for each in (events, chances)
    )
    return [
        Field(
            "Predicted", Kind.STATISTIC, predicted, style=".1%", explanation="The mean prediction"
        ),
        Field("Observed", Kind.DERIVED, observed, style=".1%", counts=(EVENTS, RECORDS)),
    ]


def _calibration(events: np.ndarray, chances: np.ndarray, groups: np.ndarray | None) -> Table:
    count = np.clip(events.sum() // _EVENTS_PER_GROUP, 3, _MOST_GROUPS)
    # Equal predictions stay together, since any order among them would be the file's.
    band = np.searchsorted(np.quantile(chances, np.arange(1, count) / count), chances)
    parts = [np.flatnonzero(band == each) for each in np.unique(band)]
    bounds = wilson_bounds(np.array([events[p].sum() for p in parts]), np.array([*map(len, parts)]))
    return Table(
        "calibration",
        (
            Field.of_text("Group", (f"{at + 1:2}" for at in range(len(parts)))),
            *_rates(parts, events, chances),
            *(
                Field(heading, Kind.DERIVED, bound, style=".1%", counts=(EVENTS, RECORDS))
                for heading, bound in zip(("From", "To"), bounds, strict=True)
            ),
            *count_fields(parts, events, groups),
        ),
    )


def _calibration_slope(events: np.ndarray, chances: np.ndarray, progress: Progress) -> Estimate:
    held = chances.clip(1e-6, 1 - 1e-6)
    log_odds = np.log(held / (1 - held))
    if (spread := log_odds.std()) < 1e-6:
        return UNKNOWN
    try:
        fit = fit_logistic((log_odds / spread)[:, None], events, progress)
    except InputError:
        return UNKNOWN
    slope, error = (float(each[1] / spread) for each in fit)
    return Estimate(slope, slope - Z95 * error, slope + Z95 * error)


def _subgroups_table(
    events: np.ndarray,
    chances: np.ndarray,
    groups: np.ndarray | None,
    subgroups: Sequence[Subgroup],
) -> Table:
    parts = [rows for _, _, rows in subgroups]
    areas = [
        auc_estimate(events[rows], chances[rows], None if groups is None else groups[rows])
        if FEWEST_FOR_AUC <= events[rows].sum() <= len(rows) - FEWEST_FOR_AUC
        else UNKNOWN
        for rows in parts
    ]
    return Table(
        "subgroups",
        (
            Field.of_text("Column", (name for name, _, _ in subgroups)),
            Field.of_text("Subgroup", (level for _, level, _ in subgroups)),
            *estimate_fields("AUC", areas, ".3f"),
            *_rates(parts, events, chances),
            *count_fields(parts, events, groups),
        ),
    )
