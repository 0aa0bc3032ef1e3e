"""Waiting for the window outside pytest, as the benchmarks and the screenshot script do."""

from PySide6.QtCore import QEventLoop, QTimer


def wait_for_jobs(window):
    """Run the event loop until every job has delivered, and the result has been painted."""
    loop, timer = QEventLoop(), QTimer(interval=2)
    timer.timeout.connect(lambda: window.workspace.jobs.idle and loop.quit())
    timer.start()
    loop.exec()
    loop.processEvents()
