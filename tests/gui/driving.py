"""Driving the window, from tests, benchmarks and the screenshot script."""

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog


def wait_for_jobs(window):
    """Run the event loop until every job has delivered, and the result has been painted."""
    loop, timer = QEventLoop(), QTimer(interval=2)
    timer.timeout.connect(lambda: window.workspace.jobs.idle and loop.quit())
    timer.start()
    loop.exec()
    loop.processEvents()


def dialog_of(widget):
    (dialog,) = (each for each in widget.findChildren(QDialog) if each.isVisible())
    return dialog


def press(widget, text):
    """Click the button with this text in the widget's open dialog."""
    buttons = dialog_of(widget).findChildren(QAbstractButton)
    next(button for button in buttons if button.text().replace("&", "") == text).click()


def choose(menu, text):
    next(each for each in menu.actions() if each.text().replace("&", "") == text).trigger()


def front_of(window):
    """What the user's input reaches: a dialog, if one is open."""
    return QApplication.activeModalWidget() or window


def answer_file_dialogs(choose, patch=setattr):
    """The system's dialogs cannot be driven. `choose` is given the title, and gives the path."""
    patch(QFileDialog, "getOpenFileNames", lambda _, title, *__: ([str(choose(title))], ""))
    patch(QFileDialog, "getExistingDirectory", lambda _, title, *__: str(choose(title)))
    for method in ("getOpenFileName", "getSaveFileName"):
        patch(QFileDialog, method, lambda _, title, *__: (str(choose(title)), ""))


def fits(window):
    """Whether every tab fits the smallest supported screen, with no need to scroll."""
    needed = window.tabs.minimumSizeHint()
    return needed.width() <= 1366 and needed.height() <= 650
