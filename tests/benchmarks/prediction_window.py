"""The tab on the diabetes data: python -m tests.benchmarks.prediction_window

Prints the longest pause of the window during a comparison, and how long Stop takes at each stage.
"""

import sys
import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from cmr_desktop.prediction.settings import PredictionSettings
from cmr_desktop.ui.main import start
from tests.benchmarks.map_window import Stopwatch
from tests.benchmarks.prediction_cases import DIABETES, READMISSION
from tests.gui.driving import wait_for_jobs

SETTINGS = PredictionSettings(outcomes=(READMISSION,), afterwards=(), repeats=1)
STOPS = 8


def stop_after(window, seconds):
    controller, stopped = window.prediction_tab.controller, []
    QTimer.singleShot(
        int(1000 * seconds), lambda: (stopped.append(time.perf_counter()), controller.stop())
    )
    controller.compare(SETTINGS.but(repeats=100))
    wait_for_jobs(window)
    return time.perf_counter() - stopped[0]


def main():
    application = QApplication(sys.argv[:1])
    window = start(application)
    tab = window.prediction_tab
    window.data_tab.open_paths([DIABETES])
    wait_for_jobs(window)
    window.tabs.setCurrentWidget(tab)
    tab.setup.use(SETTINGS)
    wait_for_jobs(window)
    watch = Stopwatch(window)
    watch.measure("One repeat", tab.setup.compare)
    took = sum(tab.controller.run.seconds.values())
    watch.measure("Matching", lambda: tab.controller.match(1))
    delays = [stop_after(window, took * (at + 0.5) / STOPS) for at in range(STOPS)]
    print("Stop, in seconds:", *(f"{delay:.2f}" for delay in delays))
    window.workspace.jobs.close()


if __name__ == "__main__":
    main()
