"""Opening a project, and recovering the work that a crash left beside it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.project import archive
from cmr_desktop.project.archive import Contents
from cmr_desktop.project.encryption import SHORTEST_PASSPHRASE, Key
from cmr_desktop.project.home import Home


@dataclass(frozen=True, eq=False)
class Opened:
    contents: Contents
    home: Home
    autosaved: datetime | None = None  # when work that was never saved was last autosaved


def open_project(path: Path, passphrase: str | None, progress: Progress) -> Opened:
    contents, manifest, key = archive.read(path, passphrase, progress)
    home = Home(path.resolve(), key, manifest.save)
    if not home.autosave_path.exists():
        return Opened(contents, home)
    return Opened(contents, home, datetime.fromtimestamp(home.autosave_path.stat().st_mtime))


def recover(home: Home, progress: Progress) -> Opened:
    """If the project has been saved since the autosave began, saving over it will be refused."""
    contents, manifest, _ = archive.read(home.autosave_path, home.key, progress)
    return Opened(contents, Home(home.path, home.key, manifest.follows))


def new_key(passphrase: str) -> Key:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(f"A passphrase needs at least {SHORTEST_PASSPHRASE} characters.")
    return Key.of(passphrase)
