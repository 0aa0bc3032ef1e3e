"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cmr_desktop.core.errors import InputError


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make the folder. Whatever then goes wrong with the disk becomes a message."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else "the write failed"
        raise InputError(
            f"Nothing could be saved in {folder} ({reason}), and its files are as they were. "
            "Close any that are open in another program, or choose another folder."
        ) from error


@contextmanager
def replacing(*paths: Path) -> Iterator[tuple[Path, ...]]:
    """Give staging files that take the place of `paths`, all in one folder, once all are written.

    They lie beside their destinations, since patient data may not go to a temporary folder.
    """
    staged = tuple(path.with_name(f".{path.name}.{os.getpid()}.part") for path in paths)
    try:
        with writing_to(paths[0].parent):
            for path in filter(Path.exists, paths):
                path.open("ab").close()  # a file open in Excel fails here, before any is replaced
            yield staged
            for part in staged:
                with part.open("ab") as file:
                    os.fsync(file.fileno())  # a network drive may report a failure only now
            for part, path in zip(staged, paths, strict=True):
                part.replace(path)
    finally:
        for part in staged:
            with suppress(OSError):
                part.unlink()


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    """No output may take the place of a file that was read."""
    if path.exists() and any(read.exists() and path.samefile(read) for read in inputs):
        raise InputError(f"{path.name} is one of the files that were opened. Choose another name.")
