"""The weekly update's tables of alerts, clusters and records."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from cmr_desktop.clustermap.composition import cluster_field
from cmr_desktop.clustermap.counting import combinations
from cmr_desktop.clustermap.weekly.alerts import Silence, Watch, Worsening
from cmr_desktop.clustermap.weekly.calendar import week_name, week_of
from cmr_desktop.clustermap.weekly.conditions import Conditions
from cmr_desktop.clustermap.weekly.monitor import Monitor
from cmr_desktop.clustermap.weekly.placing import REASONS, Assignment
from cmr_desktop.core.tables import Field, Kind, Table
from cmr_desktop.records.coding import free_name
from cmr_desktop.records.dataset import Column, ColumnType, Dataset, Role

IN_LATEST, IN_ALL, WHY = "This upload", "All uploads", "Set apart because"


def alerts_table(
    watch: Watch,
    silences: Sequence[Silence],
    worsenings: Sequence[Worsening],
    conditions: Conditions,
    first_new: int,
) -> Table:
    rows = [
        *(
            (
                "Grew",
                conditions.names[r.condition],
                r.group or "everyone",
                r.week,
                r.observed,
                r.expected,
            )
            for r in watch.rises
        ),
        *(
            (
                "Fell silent",
                "All records",
                f"Practice {s.practice}",
                week_of(s.last_day + 1),
                0,
                s.expected,
            )
            for s in silences
        ),
        *(
            (
                "Got worse",
                "No Episode type",
                w.who,
                first_new,
                w.now[0],
                w.now[1] * np.divide(*w.before),
            )
            for w in worsenings
        ),
    ]
    alert, what, among, weeks, seen, usual = zip(*rows, strict=True) if rows else [()] * 6
    fields = (
        Field.of_text("Alert", alert),
        Field.of_text("What", what),
        Field.of_text("Among", among),
        Field.of_text("From week", map(week_name, weeks)),
        Field("Records", Kind.COUNT, np.round(seen).astype(int)),
        Field("Expected", Kind.COUNT, np.round(usual).astype(int)),
    )
    return Table("Alerts", fields)


def clusters_table(monitor: Monitor, everyone: np.ndarray, latest: np.ndarray) -> Table:
    clusters = monitor.run.clusters
    number, name, trained = clusters.leading_fields(clusters.listed)
    counts = {"On the map": trained.values} | {
        heading: np.bincount(labels, minlength=len(clusters.sizes))[clusters.listed]
        for heading, labels in ((IN_LATEST, latest), (IN_ALL, everyone))
    }
    fields = (Field(heading, Kind.COUNT, values) for heading, values in counts.items())
    return Table("Clusters after the update", (number, name, *fields), clusters.listed)


def telling_columns(latest: Dataset, drivers: tuple[str, ...]) -> list[str]:
    """Those that say what kind of record has been set apart."""
    roles = filter(None, map(latest.with_role, (Role.CODE, Role.TERM)))
    return list(dict.fromkeys([*drivers, *(column.name for column in roles)]))


def set_apart_table(latest: Dataset, drivers: tuple[str, ...], assignment: Assignment) -> Table:
    rows = np.flatnonzero(assignment.reasons)
    names = telling_columns(latest, drivers)
    why = Column(WHY, ColumnType.TEXT, Role.OTHER, assignment.reasons, pa.array(REASONS))
    columns = [column.take(rows) for column in (why, *map(latest.__getitem__, names))]
    _, first, sizes = np.unique(combinations(columns), return_index=True, return_counts=True)
    order, taken = np.argsort(-sizes, stable=True), {"Records"}
    fields = [
        Field(free_name(c.name, taken), Kind.LABEL, c.codes[first[order]], c.labels)
        for c in columns
    ]
    return Table("Records set apart", (Field("Records", Kind.COUNT, sizes[order]), *fields))


def records_table(latest: Dataset, assignment: Assignment, chance: np.ndarray) -> Table:
    fields = (
        Field("Row", Kind.RECORD, latest.source_rows, style="d"),
        cluster_field(assignment.labels),
        Field(WHY, Kind.RECORD, assignment.reasons, pa.array(REASONS)),
        Field(
            "Chance incident",
            Kind.RECORD,
            chance,
            style=".0%",
            explanation="Estimated only where no type was recorded",
        ),
        *(column.field() for column in latest.columns if column.role is not Role.PATIENT),
    )
    return Table("The latest upload’s records", fields)
