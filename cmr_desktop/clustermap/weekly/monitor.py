"""The uploads that have been added to a map, and what was found in them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from cmr_desktop.clustermap.run import MapRun
from cmr_desktop.clustermap.weekly.alerts import Silence, Watch, Worsening
from cmr_desktop.clustermap.weekly.incidence import Incidence
from cmr_desktop.clustermap.weekly.placing import Assignment
from cmr_desktop.clustermap.weekly.recording import Ranking
from cmr_desktop.clustermap.weekly.settings import WeeklySettings
from cmr_desktop.clustermap.weekly.uploads import StoredUpload
from cmr_desktop.core.tables import Table
from cmr_desktop.records.dataset import Dataset
from cmr_desktop.records.next_upload import Recipe


class Tone(StrEnum):
    ALERT = "Alert"
    CHANGE = "Change"
    NOTE = "Note"


@dataclass(frozen=True, eq=False)
class Monitor:
    """What the user has supplied. An `Update` follows from it."""

    run: MapRun
    baseline: Dataset  # what the map was trained on, before any roll-up
    recipe: Recipe
    uploads: tuple[StoredUpload, ...]  # in order of their last days
    settings: WeeklySettings


@dataclass(frozen=True)
class NewCode:
    title: str
    records: int


@dataclass(frozen=True, eq=False)
class Trends:
    incidence: Incidence
    watch: Watch
    silences: tuple[Silence, ...]
    worsenings: tuple[Worsening, ...]
    alerts: Table
    practices: Ranking | None
    systems: Ranking | None
    accuracy: Table | None
    undated: int  # records with no date, or with one outside every upload's weeks


@dataclass(frozen=True, eq=False)
class Update:
    monitor: Monitor
    described: int  # the place of the upload that is called the latest here
    records: int  # in all, each counted once
    replaced: int  # by the latest upload, which the fields from here to `assignment` describe too
    lost: int  # replaced records beyond those that it has for the same practices and dates
    superseded: int  # its records that an upload with later dates replaces
    strangers: int  # its records on stored dates, from practices that no other upload has
    filled_in: int
    absent_practices: int
    new_codes: tuple[NewCode, ...]
    positions: np.ndarray
    assignment: Assignment
    clusters: Table
    set_apart: Table
    latest_records: Table
    trends: Trends | None  # None without dates
    seconds: dict[str, float]

    @property
    def latest(self) -> StoredUpload:
        return self.monitor.uploads[self.described]
