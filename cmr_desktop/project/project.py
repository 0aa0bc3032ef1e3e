"""The open work, as one immutable value."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cmr_desktop.clustermap.run import MapRun
from cmr_desktop.records.extract import Extract


@dataclass(frozen=True, eq=False)
class Project:
    extract: Extract | None = None
    maps: tuple[MapRun, ...] = ()  # oldest first
    shown_map: int = 0

    @property
    def map(self) -> MapRun | None:
        return self.maps[self.shown_map] if self.maps else None

    def is_stale(self, run: MapRun) -> bool:
        return not self.extract or self.extract.dataset.fingerprint != run.map.fingerprint

    def with_map(self, run: MapRun) -> "Project":
        """Add a new run, or replace the one that has the same trained map, and show it."""
        place = next((at for at, old in enumerate(self.maps) if old.map is run.map), len(self.maps))
        maps = (*self.maps[:place], run, *self.maps[place + 1 :])
        return replace(self, maps=maps, shown_map=place)


@dataclass(frozen=True)
class Change:
    """One step of the user's work. The description goes in the audit trail and the Undo menu."""

    description: str
    apply: Callable[[Project], Project]
    gesture: str = ""  # successive changes of one gesture, such as a slider's, undo together
