"""The Weekly update tab's jobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cmr_desktop.core.errors import Question
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.project import Project
from cmr_desktop.records.uploads.ledger import Overlap, Qualm
from cmr_desktop.surveillance.settings import WeeklySettings
from cmr_desktop.ui.activity import Activity
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.uploads import Answers

_UNASKED = Answers()


class WeeklyController(Activity):
    """One job at a time, since each starts from the last one's result."""

    asked = Signal(object, object)  # a `Question`, and what to call with its answer

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(workspace, parent)
        self._base: Project | None = None
        workspace.changed.connect(self._follow_project)

    def add_upload(self, paths: Sequence[Path], answers: Answers = _UNASKED) -> None:
        def work(project: Project, progress: Progress) -> Project:
            return weekly.add_upload(project, paths, progress, answers)

        def again(**answer: str) -> None:
            self.add_upload(paths, replace(answers, **answer))  # type: ignore[arg-type]

        details = ", ".join(f"{name}: {said}" for name, said in vars(answers).items() if said)
        self._run(f"Add the upload {paths[0].name}", work, details, again)

    def add_demo_upload(self) -> None:
        self._run("Add a synthetic upload", weekly.add_demo_upload)

    def refresh(self) -> None:
        self._run("Count the weeks so far", weekly.count)

    def withdraw(self, place: int, name: str, overlap: Overlap | None = None) -> None:
        self._run(
            f"Withdraw the upload {name}",
            lambda project, progress: weekly.withdraw(project, place, progress, overlap),
            f"overlap: {overlap}" if overlap else "",
            partial(self.withdraw, place, name),
        )

    def overrule(self, qualm: Qualm) -> None:
        project = self.workspace.project
        if project.weekly and not project.is_stale(project.weekly):
            self._run(
                "Replace stored records as the upload has them",
                partial(weekly.overrule, qualm=qualm),
            )
        else:  # the last upload may no longer be the one that the finding is about
            self.failed.emit("Bring the update up to date first.")

    def retrain(self) -> None:
        self._run("Retrain the map on all uploads", weekly.retrain)

    @property
    def record_id(self) -> str | None:
        extract = self.workspace.project.extract
        return extract.ledger.record_id if extract and extract.inputs.ledger else None

    def change_settings(
        self, description: str, settings: WeeklySettings, record_id: str | None
    ) -> None:
        is_new_id = record_id != self.record_id

        def work(project: Project, progress: Progress) -> Project:
            if is_new_id:
                project = weekly.use_record_id(project, record_id, progress.part(0, 0.7))
            return weekly.count(project, progress.part(0.7 * is_new_id, 1), settings)

        details = settings.model_dump_json(exclude_defaults=True)
        self._run(
            description, work, details + (f" Record ID: {record_id or 'none'}" if is_new_id else "")
        )

    def _run(
        self,
        description: str,
        work: Callable[[Project, Progress], Project],
        details: str = "",
        again: Callable[..., None] | None = None,
    ) -> None:
        def asking(project: Project, progress: Progress) -> Project | Question:
            try:
                return work(project, progress)
            except Question as question:
                if again is None:
                    raise
                return question

        def done(result: Project | Question) -> None:
            self._base = None
            if isinstance(result, Question):
                self.asked.emit(result, again)
            else:
                self.workspace.apply(weekly.change_to(result, description, details))

        if not self.job:
            self._base = self.workspace.project
            self.begin(partial(asking, self._base), done)

    def _follow_project(self) -> None:
        """The result would put back the records, the update or the map that it started from."""
        base, now = self._base, self.workspace.project
        if not (base and self.job):
            self._base = None
        elif (
            now.extract is not base.extract
            or now.weekly is not base.weekly
            or (base.map and all(each.map is not base.map.map for each in now.maps))
        ):
            self._base = None
            self.abandon()
            self.workspace.announced.emit("The weekly update stopped, since the project changed.")
