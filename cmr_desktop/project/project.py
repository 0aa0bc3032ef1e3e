"""The open work, as one immutable value."""

from collections.abc import Callable
from dataclasses import dataclass

from cmr_desktop.records.extract import Extract


@dataclass(frozen=True, eq=False)
class Project:
    extract: Extract | None = None


@dataclass(frozen=True)
class Change:
    """One step of the user's work. The description goes in the audit trail and the Undo menu."""

    description: str
    apply: Callable[[Project], Project]
    gesture: str = ""  # successive changes of one gesture, such as a slider's, undo together
