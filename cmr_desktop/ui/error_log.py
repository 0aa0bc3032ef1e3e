"""The local log of unexpected errors, which holds no values from the records."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_log_path

from cmr_desktop import __version__
from cmr_desktop.core.errors import describe_safely


def log_path() -> Path:
    return user_log_path("CMR Desktop", appauthor=False) / "errors.log"


def log_error(error: BaseException) -> None:
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        with log_path().open("a", encoding="utf-8") as file:
            file.write(
                f"{datetime.now():%Y-%m-%d %H:%M} {__version__}\n{describe_safely(error)}\n\n"
            )
