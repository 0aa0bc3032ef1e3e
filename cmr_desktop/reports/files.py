"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cmr_desktop.core.errors import InputError


@contextmanager
def replacing(*paths: Path) -> Iterator[tuple[Path, ...]]:
    """Give staging files that take the place of `paths` once all have been written.

    They lie beside their destinations, since patient data may not go to a temporary folder.
    """
    staged = tuple(path.with_name(f".{path.name}.{os.getpid()}.part") for path in paths)
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                path.open("ab").close()  # a file open in Excel fails here, before any is replaced
        yield staged
        for part, path in zip(staged, paths, strict=True):
            part.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else "the write failed"
        raise InputError(
            f"Nothing could be saved in {paths[0].parent} ({reason}). Close any of its files "
            "that are open in another program, or choose another folder."
        ) from error
    finally:
        for part in staged:
            with suppress(OSError):
                part.unlink()
