"""A project's file: saving without losing anyone's work, and the autosave beside it."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import replacing, writing_to
from cmr_desktop.core.progress import Progress
from cmr_desktop.project import archive
from cmr_desktop.project.archive import Contents
from cmr_desktop.project.encryption import Key
from cmr_desktop.project.history import user_name

_LOCK_SECONDS = 20


class SavedByAnother(InputError):
    pass


@dataclass(frozen=True)
class Home:
    path: Path
    key: Key | None = None
    save: str | None = None  # the save that was last read or written; None may replace any

    @property
    def autosave_path(self) -> Path:
        """One for each user, so that two people do not overwrite each other's."""
        user = re.sub(r"\W", "_", user_name())
        return self.path.with_name(f"{self.path.name}.{user}.autosave")

    def store(self, contents: Contents, progress: Progress) -> "Home":
        with writing_to(self.path.parent), self._locked():
            if self.save and self.path.exists():
                self._check_unchanged()
            self._remove_leftovers(self.path)
            with replacing(self.path) as (staged,):
                manifest = archive.write(staged, contents, self.key, progress)
        self.discard_autosave()
        return replace(self, save=manifest.save)

    def autosave(self, contents: Contents, progress: Progress) -> None:
        self._remove_leftovers(self.autosave_path)
        with replacing(self.autosave_path) as (staged,):
            archive.write(staged, contents, self.key, progress, follows=self.save)

    def discard_autosave(self) -> None:
        with suppress(OSError):
            self.autosave_path.unlink()

    def _check_unchanged(self) -> None:
        if archive.read_manifest(self.path).save != self.save:
            raise SavedByAnother(
                f"{self.path.name} has been saved by someone else, or from another window, since "
                "you opened it. Save your work under another name, so that neither is lost."
            )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """So that nobody can save between the check and the replacement."""
        from filelock import FileLock, Timeout

        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            with FileLock(lock, timeout=_LOCK_SECONDS):
                yield
                with suppress(OSError):  # Windows removes it on release
                    lock.unlink()
        except Timeout:
            raise InputError(f"Someone else is saving {self.path.name}. Try again.") from None

    def _remove_leftovers(self, path: Path) -> None:
        """Of a save that was killed."""
        with suppress(OSError):
            for part in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
                if part.name.removeprefix(f".{path.name}.").removesuffix(".part").isdecimal():
                    part.unlink()
