"""Checks of the installation, as opposed to the methods."""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.files import writing_to
from cmr_desktop.core.progress import Progress
from cmr_desktop.ui.preferences import local_folder
from cmr_desktop.workflows.self_test import Check

_MOST_NAMED = 5


def check_installation(progress: Progress) -> Iterator[Check]:
    if (sums := Path(sys.executable).with_name("SHA256SUMS.txt")).exists():
        yield check_files(sums, progress)
    probe = local_folder() / f"probe-{os.getpid()}"
    try:
        with writing_to(probe.parent):
            probe.touch()
            probe.unlink()
        yield Check("Settings folder", True, "can be written")
    except InputError:
        yield Check("Settings folder", False, "cannot be written, so no setting is remembered")


def check_files(sums: Path, progress: Progress) -> Check:
    """Finds what antivirus software has quarantined, or an unfinished copy has left out."""
    listed, wrong = [line.split("  ", 1) for line in sums.read_text("utf-8").splitlines()], []
    for at, (expected, name) in enumerate(listed):
        progress.report(at / len(listed), "Checking the program’s files")
        try:
            with (sums.parent / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    wrong.append(f"{name} (changed)")
        except OSError:
            wrong.append(f"{name} (missing or blocked)")
    found = f"{len(listed) - len(wrong):,} of {len(listed):,} are as released"
    return Check("Program files", not wrong, "; ".join([found, *wrong[:_MOST_NAMED]]))
