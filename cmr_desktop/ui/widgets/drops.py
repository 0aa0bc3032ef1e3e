"""Files that are dropped on a tab."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def accept_copy(event: QDropEvent) -> list[Path]:
    """Always a copy: to accept a move would have the file manager delete the file."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
    return dropped_paths(event)
