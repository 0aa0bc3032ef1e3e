"""What the weekly update found in a project's records."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cmr_desktop.records.choices import Accepted, Choices, Scope
from cmr_desktop.records.dataset import Dataset, Role
from cmr_desktop.records.episode_types import EpisodeSettings
from cmr_desktop.records.uploads.ledger import Delivery
from cmr_desktop.surveillance.calendar import monday_of
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.coverage import Coverage
from cmr_desktop.surveillance.estimation import Accuracy
from cmr_desktop.surveillance.lapses import Silence, Worsening
from cmr_desktop.surveillance.lateness import Lateness
from cmr_desktop.surveillance.population import Population
from cmr_desktop.surveillance.settings import WeeklySettings
from cmr_desktop.surveillance.signals import Note, Signal
from cmr_desktop.surveillance.watching import Watch


@dataclass(frozen=True)
class NewCode:
    title: str
    records: int


@dataclass(frozen=True, eq=False)
class Trends:
    cases: Cases
    watch: Watch
    silences: tuple[Silence, ...]
    worsenings: tuple[Worsening, ...]
    undated: int  # records with no date, or with an impossible one
    first_new: int  # the first week that the latest upload added
    in_use: np.ndarray | None  # practices by weeks: the share that is not set aside, if any is
    accuracy: Accuracy | None  # None where no Episode type is recorded, so every record counts
    lateness: Lateness | None
    has_types: bool  # in a column, though it may be all blank

    @property
    def practices(self) -> bool:
        """Whether they can be ranked by their recording. Likewise `systems`."""
        return self.has_types and bool(self.cases.practice.name)

    @property
    def systems(self) -> bool:
        return self.has_types and bool(self.cases.records.with_role(Role.SYSTEM))

    @property
    def is_cut_short(self) -> np.ndarray:
        """Practices by weeks: whether it was silent for a part of the week."""
        exposure, in_use = self.cases.exposure, 1 if self.in_use is None else self.in_use
        return np.asarray((exposure > 0) & (exposure < np.asarray(in_use, np.float32)))

    @property
    def noun(self) -> str:
        """What is counted."""
        if self.accuracy:
            return "incident episode"
        return "case" if self.cases.records.with_role(Role.COUNT) else "record"


@dataclass(frozen=True, eq=False)
class Update:
    records: Dataset  # the one table, as it was counted
    settings: WeeklySettings
    episodes: EpisodeSettings
    uploads: tuple[Delivery, ...]  # in the order that they were added
    latest: Dataset  # the last one's records, which the next three fields describe too
    chance: np.ndarray  # of each being incident; NaN where its type was recorded
    new_codes: tuple[NewCode, ...]
    absent_practices: int
    trends: Trends | None  # None without dates
    seconds: dict[str, float] = field(default_factory=dict)
    set_aside: tuple[Scope, ...] = ()  # which may hold no record, and so change no fingerprint
    coverage: Coverage | None = None  # None without list sizes
    accepted: tuple[Accepted, ...] = ()  # faults that the user took to be real, so explain nothing
    notes: tuple[Note, ...] = ()

    @property
    def fingerprint(self) -> str:
        return self.records.fingerprint

    @property
    def cases(self) -> Cases | None:
        return self.trends.cases if self.trends else None

    @cached_property
    def population(self) -> Population | None:
        """None without list sizes."""
        sizes = self.settings.rates.list_sizes
        if not (self.cases and self.coverage and sizes):
            return None
        return Population(self.cases, sizes, self.coverage)

    @property
    def signals(self) -> tuple[Signal, ...]:
        """Past ones too, and those that faults explain or that the user has dismissed."""
        return self.trends.watch.signals if self.trends else ()

    @property
    def disease(self) -> list[Signal]:
        """The news of the weeks that were tested."""
        latest = self.trends.watch.latest if self.trends else ()
        return [each for each in latest if each.is_disease and not self.note_on(each).is_dismissed]

    @property
    def provisional(self) -> np.ndarray:
        """By week, whether records are still to come."""
        assert self.trends
        lateness, weeks = self.trends.lateness, len(self.trends.cases.calendar.weeks)
        return np.isin(np.arange(weeks), lateness.places if lateness else ())

    def follows(self, choices: Choices) -> bool:
        """Whether it has the decisions about faults that bear on it."""
        has_explained = not all(each.is_disease for each in self.signals)
        return self.set_aside == choices.set_aside and (
            self.accepted == choices.accepted or not has_explained
        )

    def note_on(self, signal: Signal) -> Note:
        """An empty one, if the user has made none. Late records may change whom a rise is of."""
        assert self.cases
        key = self.cases.conditions.names[signal.condition], monday_of(signal.week)
        notes = [n for n in self.notes if (n.condition, n.monday) == key and n.overlaps(signal)]
        others = (
            s for s in self.signals if (s.condition, s.week) == (signal.condition, signal.week)
        )
        taken = {(each.bands, each.region) for each in others} if notes else set()
        own = [each for each in notes if each.is_of(signal)]
        own += [each for each in notes if (each.bands, each.region) not in taken]
        return own[0] if own else Note(*key, bands=signal.bands, region=signal.region)
