"""The Weekly update tab's jobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from cmr_desktop.clustermap.weekly.analysis import analyse
from cmr_desktop.clustermap.weekly.monitor import Monitor, Update
from cmr_desktop.clustermap.weekly.settings import WeeklySettings
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Change, Project
from cmr_desktop.ui.activity import Activity
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows import weekly


class WeeklyController(Activity):
    """One job at a time, since each starts from the last one's result."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(workspace, parent)
        self._base: Update | None = None
        workspace.changed.connect(self._follow_undo)

    def add_upload(self, paths: Sequence[Path]) -> None:
        key = self.workspace.project.patient_key
        self._update(
            f"Add the upload {paths[0].name}",
            lambda monitor, progress: weekly.add_upload(monitor, paths, key, progress),
        )

    def add_demo_upload(self) -> None:
        self._update("Add a synthetic upload", weekly.add_demo_upload)

    def refresh(self) -> None:
        self._update("Count the weeks so far", analyse)

    def withdraw(self, place: int, name: str) -> None:
        self._update(
            f"Withdraw the upload {name}",
            lambda monitor, progress: weekly.withdraw(monitor, place, progress),
        )

    def change_settings(self, description: str, settings: WeeklySettings) -> None:
        self._update(
            description,
            lambda monitor, progress: weekly.change_settings(monitor, settings, progress),
            settings.model_dump_json(exclude_defaults=True),
        )

    def follow_map(self) -> None:
        project = self.workspace.project
        self._update(
            "Use another map for updates", lambda _, progress: weekly.follow_map(project, progress)
        )

    def retrain(self) -> None:
        def keep(project: Project, done: Project) -> Project:
            assert done.map
            return replace(project.with_map(done.map), extract=done.extract, weekly=done.weekly)

        self._run("Retrain the map on all uploads", weekly.retrain, keep)

    def _update(
        self, description: str, work: Callable[[Monitor, Progress], Update], details: str = ""
    ) -> None:
        self._run(
            description,
            lambda project, progress: work(weekly.monitor_of(project), progress),
            lambda project, update: replace(project, weekly=update),
            details,
        )

    def _run(
        self,
        description: str,
        work: Callable[[Project, Progress], Any],
        keep: Callable[[Project, Any], Project],
        details: str = "",
    ) -> None:
        if self.job:
            return
        project = self.workspace.project

        def done(result: Any) -> None:
            self.workspace.apply(
                Change(description, lambda now: keep(now, result), details=details)
            )

        self._base = project.weekly
        self.begin(partial(work, project), done)

    def _follow_undo(self) -> None:
        if self.workspace.project.weekly is not self._base:
            self.abandon()
