"""Short questions and messages. None of them blocks, so each says what to do with the answer."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

Then = Callable[[], object]
_BUTTON = QMessageBox.StandardButton


def in_front_of(parent: QWidget | None) -> QWidget | None:
    """A dialog that is open must be the parent, or it would drop behind the window."""
    return QApplication.activeModalWidget() or parent


def tell(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = _box(parent, title, text, _BUTTON.Ok)
    box.open()
    return box


def ask(
    parent: QWidget,
    title: str,
    question: str,
    answers: Mapping[str, Then],
    if_cancelled: Then = lambda: None,
) -> None:
    """Each answer is a button and what it does. The first is the default."""
    box = _box(parent, title, question, _BUTTON.Cancel)
    actions = {
        box.addButton(text, QMessageBox.ButtonRole.AcceptRole): act for text, act in answers.items()
    }
    box.setDefaultButton(first := next(iter(actions)))
    first.setProperty("look", "primary")
    box.finished.connect(
        lambda: next((a for b, a in actions.items() if b is box.clickedButton()), if_cancelled)()
    )
    box.open()


def _box(
    parent: QWidget | None, title: str, text: str, closer: QMessageBox.StandardButton
) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, closer, in_front_of(parent))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
