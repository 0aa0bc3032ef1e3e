"""Undo, redo and the audit trail."""

from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime

from cmr_desktop.project.project import Change, Project

UNDO_DEPTH = 50


@dataclass(frozen=True)
class AuditEntry:
    time: datetime
    description: str


class History:
    """The current project and those before it. The audit trail only grows, even on undo."""

    def __init__(self) -> None:
        self.project = Project()
        self.audit: list[AuditEntry] = []
        self._past: deque[tuple[Project, str]] = deque(maxlen=UNDO_DEPTH)
        self._future: deque[tuple[Project, str]] = deque()
        self._gesture = ""

    @property
    def next_undo(self) -> str | None:
        return self._past[-1][1] if self._past else None

    @property
    def next_redo(self) -> str | None:
        return self._future[-1][1] if self._future else None

    def apply(self, change: Change) -> None:
        before, self.project = self.project, change.apply(self.project)
        if change.gesture and change.gesture == self._gesture:
            before, _ = self._past.pop()
        self._past.append((before, change.description))
        self._future.clear()
        self._gesture = change.gesture
        self.record(change.description)

    def undo(self) -> None:
        self._step(self._past, self._future, "Undo")

    def redo(self) -> None:
        self._step(self._future, self._past, "Redo")

    def record(self, description: str) -> None:
        self.audit.append(AuditEntry(datetime.now(UTC), description))

    def _step(
        self, source: deque[tuple[Project, str]], target: deque[tuple[Project, str]], verb: str
    ) -> None:
        if source:
            project, description = source.pop()
            target.append((self.project, description))
            self.project, self._gesture = project, ""
            self.record(f"{verb}: {description}")
