"""Incident episodes of a condition, by ISO week."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pyarrow as pa

from cmr_desktop.clustermap.weekly.alerts import Reporting
from cmr_desktop.clustermap.weekly.calendar import week_name
from cmr_desktop.clustermap.weekly.conditions import Conditions
from cmr_desktop.clustermap.weekly.estimation import ASSUMPTION
from cmr_desktop.clustermap.weekly.tally import INCIDENT, UNKNOWN, Tally
from cmr_desktop.core.tables import Field, Figure, Kind, Table

RECORDED, MISSING_TYPE, ESTIMATE, AT_MOST = "Incident", "No type", "Estimate", "At most"
RATE = "Per 100,000"


class Breakdown(StrEnum):
    NONE = "Everyone"
    AGE = "Age band"
    PRACTICE = "Practice"
    REGION = "Region"


@dataclass(frozen=True, eq=False)
class Incidence:
    tally: Tally
    conditions: Conditions
    estimated: np.ndarray  # by row of the tally; NaN where nothing typed can inform it
    reporting: Reporting
    included: np.ndarray  # by practice, as is `list_sizes`, which is 0 where not known
    list_sizes: np.ndarray

    @property
    def breakdowns(self) -> list[Breakdown]:
        columns = self.tally.band, self.tally.practice, self.tally.region
        return [
            Breakdown.NONE,
            *(b for b, c in zip(list(Breakdown)[1:], columns, strict=True) if c.name),
        ]

    def figure(self, condition: int | None, breakdown: Breakdown) -> Figure:
        """Of one condition or, given None, of every record. Clusters play no part."""
        tally, calendar = self.tally, self.tally.calendar
        column = {Breakdown.AGE: tally.band, Breakdown.PRACTICE: tally.practice}.get(
            breakdown, tally.region
        )
        rows = self._included_rows
        groups = rows[:0] if breakdown is Breakdown.NONE else np.unique(column.codes[rows])
        if condition is not None:
            rows = rows[self.conditions.codes_of(condition).take(self._included_codes)]

        def total(values: np.ndarray) -> np.ndarray:
            table = tally.by_week(column, values, rows)
            return table.sum(axis=0) if breakdown is Breakdown.NONE else table[groups].T.ravel()

        each = 1 if breakdown is Breakdown.NONE else len(groups)
        week = np.repeat(np.arange(len(calendar.weeks)), each)
        incident, missing = (
            total(tally.recorded(state)).astype(int) for state in (INCIDENT, UNKNOWN)
        )
        fields = [
            Field(
                "Week", Kind.LABEL, week, pa.array(map(week_name, calendar.weeks)), calendar.weeks
            )
        ]
        if breakdown is not Breakdown.NONE:
            names = pa.array([column.label(code) or "Not known" for code in groups], pa.string())
            places = np.tile(np.arange(each), len(calendar.weeks))
            order = groups if breakdown is Breakdown.AGE else None
            fields.append(Field(breakdown.value, Kind.LABEL, places, names, order))
        fields += [
            Field("Records", Kind.COUNT, total(tally.records).astype(int)),
            Field(RECORDED, Kind.COUNT, incident, explanation="Recorded as first or new"),
            Field(MISSING_TYPE, Kind.COUNT, missing),
            Field(
                ESTIMATE,
                Kind.COUNT,
                total(self.estimated).round(),
                style=",.0f",
                explanation=ASSUMPTION,
            ),
            Field(
                AT_MOST,
                Kind.COUNT,
                incident + missing,
                explanation="If all with no type were incident",
            ),
        ]
        if self.list_sizes.any() and breakdown is not Breakdown.AGE:
            # Only practices with a list size count, above the line as well as below it.
            cases = total(np.where(self.list_sizes[tally.practice.codes] > 0, self.estimated, 0))
            people = self._people(column.codes, len(column.labels))
            people = people.sum(axis=0) if breakdown is Breakdown.NONE else people[groups].T.ravel()
            fields += [
                Field("List size", Kind.STATISTIC, people, style=",.0f"),
                Field(
                    RATE,
                    Kind.DERIVED,
                    1e5 * cases / np.where(people, people, np.nan),
                    style=",.1f",
                    counts=(ESTIMATE,),
                ),
            ]
        fields.append(Field("Note", Kind.LABEL, week, pa.array(calendar.notes())))
        name = "All records" if condition is None else self.conditions.names[condition]
        table = Table(f"Weekly incidence: {name}", tuple(fields))
        words = "Estimated incident episodes, between those recorded and the most there can be."
        return Figure(table.title, table, "Week", (ESTIMATE, RECORDED, AT_MOST), words)

    @cached_property
    def _included_rows(self) -> np.ndarray:
        return np.flatnonzero(self.included.take(self.tally.practice.codes))

    @cached_property
    def _included_codes(self) -> np.ndarray:
        return self.tally.code.codes[self._included_rows]

    def _people(self, group_of_row: np.ndarray, groups: int) -> np.ndarray:
        """Groups by weeks. A practice is shared among groups as its records are."""
        tally, practices = self.tally, len(self.included)
        cells = group_of_row.astype(np.int64) * practices + tally.practice.codes
        shares = np.bincount(cells, tally.records, groups * practices).reshape(groups, practices)
        return (shares / np.maximum(shares.sum(axis=0), 1)) @ (
            self.reporting.reported * (self.list_sizes * self.included)[:, None]
        )
