"""Whether the packaged program's files are as they were released."""

import hashlib
import sys
from pathlib import Path

from cmr_desktop.core.progress import Progress

SUMS = Path(sys.executable).with_name("SHA256SUMS.txt")
INCOMPLETE = (
    "Part of the program could not be loaded. Antivirus software may have removed or blocked one "
    "of its files: ask IT to allow it, and to install the program again."
)
_MOST_NAMED = 5


def check_files(sums: Path, progress: Progress) -> tuple[bool, str]:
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
    return not wrong, "; ".join([found, *wrong[:_MOST_NAMED]])


def why_incomplete(error: ImportError) -> str:
    files = f"\n\nProgram files: {check_files(SUMS, Progress())[1]}" if SUMS.exists() else ""
    return f"{INCOMPLETE}\n\n{error}{files}"
