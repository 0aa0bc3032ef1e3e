"""Small building blocks that keep the tabs alike."""

import html
from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cmr_desktop.ui.theme import icon

GAP = 8
STRETCH = None
_NARROWEST_DIGIT = 8
Item = QWidget | QLayout | None


def label(text: str = "", look: str = "", wrap: bool = True) -> QLabel:
    """Plain text, never markup. `look` is title, heading, strong or muted."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("look", look)
    return widget


def digit_width(widget: QWidget) -> int:
    """The unit for widths. Windows' font is narrower than this, but its controls are not."""
    return max(widget.fontMetrics().horizontalAdvance("0"), _NARROWEST_DIGIT)


def tooltip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def button(
    text: str, action: Callable[[], object], icon_name: str = "", primary: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("look", "primary" if primary else "")
    if icon_name:
        widget.setIcon(icon(icon_name, "on_accent" if primary else "text"))
    widget.clicked.connect(lambda: action())
    return widget


def tool_button(name: str, action: Callable[[], object], icon_name: str = "") -> QToolButton:
    widget = QToolButton()
    if icon_name:
        widget.setIcon(icon(icon_name))
    widget.setToolTip(name)
    widget.setAccessibleName(name)
    widget.clicked.connect(lambda: action())
    return widget


def combo(name: str, characters: int = 8) -> QComboBox:
    """A drop-down list whose width does not follow its longest entry."""
    widget = QComboBox(minimumContentsLength=characters, maxVisibleItems=20)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setAccessibleName(name)
    return widget


def set_obstacle(widget: QWidget, reason: str, otherwise: str = "") -> None:
    """Disable a control and say why or, given no reason, enable it."""
    widget.setEnabled(not reason)
    widget.setToolTip(tooltip(reason or otherwise))
    widget.setAccessibleDescription(reason or otherwise)


def row(*items: Item, gap: int = GAP) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, gap)


def stack(*items: Item, gap: int = GAP) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, gap)


def holder(layout: QLayout, margin: int = 0) -> QWidget:
    widget = QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def card(layout: QLayout, margin: int = 10) -> QFrame:
    frame = QFrame()
    frame.setProperty("look", "card")
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def invitation(title: str, *lines: QLabel, buttons: Sequence[QWidget] = ()) -> QBoxLayout:
    """What an empty tab says: what it is for, and what to do first."""
    texts = label(title, "title"), *lines
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    offers = [row(STRETCH, *buttons, STRETCH)] if buttons else []
    return stack(STRETCH, *texts, *offers, STRETCH, gap=12)


def scrolled(content: QWidget) -> QScrollArea:
    """Let content scroll, rather than be clipped, when the window is short."""
    content.setObjectName("scrolled")
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def confirm(parent: QWidget, title: str, question: str, yes: str) -> bool:
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, title, question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    agreed = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agreed


def ask(
    parent: QWidget, title: str, question: str, answers: Mapping[str, Callable[[], object]]
) -> None:
    """Each answer is a button and what it does. The first is the default."""
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, title, question, QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    actions = {
        box.addButton(text, QMessageBox.ButtonRole.AcceptRole): act for text, act in answers.items()
    }
    box.setDefaultButton(next(iter(actions)))
    box.finished.connect(
        lambda: next((act() for b, act in actions.items() if b is box.clickedButton()), None)
    )
    box.open()


def add_action(
    menu: QMenu, text: str, slot: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
    action.triggered.connect(lambda: slot())
    return action


def _filled(layout: QBoxLayout, items: tuple[Item, ...], gap: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
