"""The Tab key's order, which is that of the layouts.

Qt's own is the order in which controls were made, so those made late would come last of all.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def move_focus(content: QWidget, forwards: bool = True) -> bool:
    """Whether there was a control to move to."""
    controls = list(_controls(content.layout()))[:: 1 if forwards else -1]
    current = content.window().focusWidget()
    after = controls.index(current) + 1 if current in controls else 0
    for control in (*controls[after:], *controls[:after]):
        if control.isEnabled():
            control.setFocus(Qt.FocusReason.TabFocusReason)
            _bring_into_view(control)
            return True
    return False


def _bring_into_view(control: QWidget) -> None:
    outer = control.parentWidget()
    while outer:
        if isinstance(outer, QScrollArea):
            outer.ensureWidgetVisible(control)
        outer = outer.parentWidget()


def _controls(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        # Not by `itemAt`: PySide keeps each item that it gives out, even once Qt has deleted it.
        owner = part.parentWidget()
        assert owner
        inner = (
            c for c in (*part.children(), *owner.children()) if isinstance(c, QWidget | QLayout)
        )
        placed = {part.indexOf(each): each for each in inner}
        for at in range(part.count()):
            yield from _controls(placed.get(at))
    elif part is None or part.isHidden():
        return
    elif isinstance(part, QTabWidget):
        for piece in (part.tabBar(), part.cornerWidget(), part.currentWidget()):
            yield from _controls(piece)
    elif isinstance(part, QSplitter):
        for at in range(part.count()):
            yield from _controls(part.widget(at))
    else:
        if part.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and not part.layout():
            yield part
        yield from _controls(part.widget() if isinstance(part, QScrollArea) else part.layout())
