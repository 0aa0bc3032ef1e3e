"""Writing an analysis's folder, with its project, encrypted if `CMR_PASSPHRASE` is set."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.archive import Contents, PassphraseNeeded
from cmr_desktop.project.encryption import Key
from cmr_desktop.project.history import History
from cmr_desktop.project.project import Change, Project
from cmr_desktop.records.extract import Extract
from cmr_desktop.reports.run_folder import check_destination, write_run_folder
from cmr_desktop.workflows.projects import Opened, new_key, open_project

PASSPHRASE = "CMR_PASSPHRASE"


def open_saved(path: Path, progress: Progress) -> Opened:
    try:
        return open_project(path, os.environ.get(PASSPHRASE), progress)
    except PassphraseNeeded as error:
        raise InputError(f"{error} Set {PASSPHRASE}.") from None


class Results:
    """Made before the analysis, so that a run which could not be saved is never started."""

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[Path],
        history: History,
        key: Key | None = None,
    ) -> None:
        check_destination(folder, inputs)
        passphrase = os.environ.get(PASSPHRASE)
        self._folder, self._history = folder, history
        self._key = key or (new_key(passphrase) if passphrase else None)
        if history.project.needs_passphrase and not self._key:
            raise InputError(
                "The patient ID is a direct identifier, so the project must be encrypted. "
                f"Set {PASSPHRASE}."
            )

    @classmethod
    def of(cls, extract: Extract, folder: Path) -> "Results":
        history = History()
        history.apply(Change(f"Open {extract.name}", lambda project: project.with_extract(extract)))
        return cls(folder, extract.files_read, history)

    @classmethod
    def after(
        cls, saved: Path, files: Sequence[Path], folder: Path, progress: Progress
    ) -> tuple[Project, "Results"]:
        """For work that carries on from a saved project, which is not altered."""
        opened = open_saved(saved, progress)
        history = History(opened.contents.project, opened.contents.audit)
        return history.project, cls(folder, [saved, *files], history, opened.home.key)

    def write(self, change: Change, records: pa.Table, summary: Mapping[str, object]) -> None:
        self._history.apply(change)
        self._history.record("Write confidential records and a summary from the command line")
        contents = Contents(self._history.project, tuple(self._history.audit))
        write_run_folder(self._folder, records, summary, contents, self._key)
