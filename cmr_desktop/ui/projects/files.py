"""Opening, saving and autosaving the project, and asking before work is lost."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from cmr_desktop.core.progress import Progress
from cmr_desktop.project.archive import SUFFIX, Contents, PassphraseNeeded
from cmr_desktop.project.history import History
from cmr_desktop.project.home import Home
from cmr_desktop.project.project import Project
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.preferences import Preferences
from cmr_desktop.ui.projects.dialogs import PassphraseDialog
from cmr_desktop.ui.widgets.file_dialogs import ask_for_file, ask_where_to_save
from cmr_desktop.ui.widgets.questions import Then, ask
from cmr_desktop.ui.workspace import Workspace
from cmr_desktop.workflows import projects

AUTOSAVE_MS = 15_000
_TYPES = f"CMR Desktop projects (*{SUFFIX})"


def _nothing() -> None:
    pass


class ProjectFiles(QObject):
    """`home` is None until the project has been saved, and until then nothing is written."""

    state_changed = Signal()
    opened = Signal()
    progressed = Signal(float, str)
    failed = Signal(str, bool)  # the message, and whether saving elsewhere would mend it

    def __init__(self, workspace: Workspace, preferences: Preferences, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._preferences, self._window = workspace, preferences, window
        self.home: Home | None = None
        self.job: Job | None = None
        self.is_saving = False
        self._afterwards: Then | None = None
        self._saved: tuple[Project | None, int] = (workspace.project, 0)
        self.autosave_timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self.autosave_timer.timeout.connect(self._autosave)
        workspace.changed.connect(self._on_change)

    @property
    def is_modified(self) -> bool:
        history = self._workspace.history
        if self.home is None:
            return history.project.holds_work  # a file that was only opened is no loss
        return self._saved != (history.project, len(history.audit))

    def new(self) -> None:
        self.once_safe(partial(self._adopt, History(), None))

    def choose_and_open(self) -> None:
        if path := ask_for_file(self._window, "Open a project", _TYPES):
            self.open(path)

    def open(self, path: Path) -> None:
        self.once_safe(partial(self._open, path, None))

    def save(self, then: Then = _nothing, passphrase: str | None = None) -> None:
        if self.home:
            self._store(self.home, then, passphrase)
        else:
            self.save_as(then, passphrase)

    def save_as(self, then: Then = _nothing, passphrase: str | None = None) -> None:
        title = "Save the project: it holds patient records, so keep it in your secure area"
        start = str(self.home.path) if self.home else f"Project{SUFFIX}"

        def store(chosen: Path) -> None:
            home, path = self.home, chosen.resolve()
            if not (home and home.path == path):
                home = Home(path, home.key if home else None)
            self._store(home, then, passphrase)

        ask_where_to_save(self._window, title, start, _TYPES, store)

    def change_passphrase(self) -> None:
        """It is asked for before the file is chosen, so no unencrypted copy is ever written."""
        required = self._workspace.project.needs_passphrase
        reason = "Save the project with a passphrase" + (
            "." if required else ", or leave it empty for none."
        )
        PassphraseDialog(self._window, reason, partial(self.save, _nothing), True, required).open()

    def once_safe(self, then: Then) -> None:
        """Go on when the open work has been saved, or knowingly given up."""
        self._workspace.settling.emit()
        if self.job:
            self._afterwards = then
        elif self.is_modified:
            answers: dict[str, Then] = {"Save": partial(self.save, then), "Don’t save": then}
            ask(
                self._window,
                "Unsaved work",
                "Do you want to save your changes to the project?",
                answers,
            )
        else:
            then()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _run(
        self, work: Callable[[Progress], Any], on_done: Callable[[Any], object], saving: bool
    ) -> None:
        def finish(result: object) -> None:
            self.job = None
            on_done(result)

        def end() -> None:
            self.job = None if self.job is job else self.job
            self.state_changed.emit()
            then, self._afterwards = self._afterwards, None
            if then:
                self.once_safe(then)

        if self.job:
            return
        job = Job(
            work,
            finish,
            lambda text: self.failed.emit(text, saving),
            self.progressed.emit,
            on_end=end,
        )
        self.is_saving = saving
        self.job = self._workspace.jobs.start_short(job, job)  # its own purpose: none supersedes it
        self.state_changed.emit()

    def _open(self, path: Path, passphrase: str | None) -> None:
        def work(progress: Progress) -> projects.Opened | str:
            try:
                return projects.open_project(path, passphrase, progress)
            except PassphraseNeeded as need:
                return str(need)

        def arrive(opened: projects.Opened | str) -> None:
            if isinstance(opened, str):
                PassphraseDialog(
                    self._window, opened, partial(self._open, path), False, True
                ).open()
            elif opened.autosaved and opened.home.path != (self.home and self.home.path):
                self._offer_recovery(opened)
            else:
                self._show(opened)

        self._run(work, arrive, saving=False)

    def _offer_recovery(self, opened: projects.Opened) -> None:
        def discard() -> None:
            self._show(opened)
            self._discard_autosave(opened.home)

        def restore(recovered: projects.Opened) -> None:
            self._show(recovered)
            self._workspace.history.record("Recover unsaved work from the autosave")
            self._on_change()

        ask(
            self._window,
            "Recover your work",
            f"{opened.home.path.name} has changes from {opened.autosaved:%d %b %Y at %H:%M} that "
            "were never saved. Do you want them back?",
            {
                "Recover them": partial(
                    self._run, partial(projects.recover, opened.home), restore, False
                ),
                "Discard them": discard,
            },
        )

    def _show(self, opened: projects.Opened) -> None:
        self._preferences.remember(opened.home.path)
        self._adopt(History(opened.contents.project, opened.contents.audit), opened.home)

    def _adopt(self, history: History, home: Home | None) -> None:
        left, self.home, self._saved = self.home, home, (history.project, len(history.audit))
        self._workspace.start_afresh(history)
        self._discard_autosave(left)
        self.opened.emit()

    def _store(self, home: Home, then: Then, passphrase: str | None = None) -> None:
        """A `passphrase` replaces the project's own, and an empty one removes it."""
        self._workspace.settling.emit()
        history = self._workspace.history
        if history.project.needs_passphrase and not home.key and not passphrase:
            reason = "The patient ID is a direct identifier, so the project must be encrypted."
            PassphraseDialog(
                self._window, reason, partial(self._store, home, then), True, True
            ).open()
            return
        if passphrase is not None:
            history.record("Set a passphrase" if passphrase else "Remove the passphrase")
        contents = Contents(history.project, tuple(history.audit))

        def work(progress: Progress) -> Home:
            key = (
                home.key
                if passphrase is None
                else projects.new_key(passphrase)
                if passphrase
                else None
            )
            # Cancel would race with the replacement, and a save is over in moments.
            return replace(home, key=key).store(contents, Progress(progress.on_report))

        def done(saved: Home) -> None:
            left, self.home, self._saved = self.home, saved, (contents.project, len(contents.audit))
            self._discard_autosave(left)
            self._preferences.remember(saved.path)
            self._workspace.announced.emit(f"Saved {saved.path.name}.")
            self._on_change()
            if then is not _nothing:
                self.once_safe(then)  # a result may have arrived during the save

        self._run(work, done, saving=True)

    def _discard_autosave(self, home: Home | None) -> None:
        if home:  # as a job, so that it comes after any autosave that is under way
            job = Job(lambda _: home.discard_autosave())
            self._workspace.jobs.start_short(job, job)

    def _on_change(self) -> None:
        if self.home and not self.autosave_timer.isActive():
            self.autosave_timer.start()
        self.state_changed.emit()

    def _autosave(self) -> None:
        history = self._workspace.history
        if self.job:
            self.autosave_timer.start()
        elif self.home and self.is_modified:
            work = partial(self.home.autosave, Contents(history.project, tuple(history.audit)))
            job = Job(
                work, on_problem=lambda text: self.failed.emit(f"Autosave failed. {text}", True)
            )
            self._workspace.jobs.start_short(self, job)
