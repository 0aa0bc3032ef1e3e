"""The real window's pauses and frame rate: xvfb-run python -m tests.benchmarks.map_window [FILE]"""

import sys
import tempfile
import time
from pathlib import Path

import pyarrow.csv
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QApplication

from cmr_desktop.clustermap.settings import Preset
from cmr_desktop.records.demo import synthetic_extract
from cmr_desktop.ui.main import start
from cmr_desktop.ui.scatter.lasso import Lasso
from cmr_desktop.ui.scatter.painted import PaintedRenderer
from tests.gui.driving import wait_for_jobs


class Stopwatch:
    """A stall is the longest gap between ticks of a 2 ms timer on the window's thread."""

    def __init__(self, window):
        self.window, self.last, self.stall = window, 0.0, 0.0
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.tick)
        self.timer.start()

    def tick(self):
        now = time.perf_counter()
        self.stall, self.last = max(self.stall, now - self.last), now

    def measure(self, name, action):
        began = self.last = time.perf_counter()
        self.stall = 0.0
        action()
        wait_for_jobs(self.window)
        self.tick()
        took = time.perf_counter() - began
        print(f"  {name:28} {1000 * took:7.0f} ms; longest stall {1000 * self.stall:4.0f} ms")


def frames_a_second(view, frames=60):
    began = time.perf_counter()
    for _ in range(frames):
        view.look(view.camera.orbited(3, 0))
        view.repaint()
    return frames / (time.perf_counter() - began)


def cancel_time(window, after):
    pressed = []

    def cancel():
        if window.map_tab.controller.training:
            pressed.append(time.perf_counter())
            window.map_tab.training.cancel_button.click()

    window.map_tab.training.train_button.click()
    timer = QTimer(singleShot=True)
    timer.timeout.connect(cancel)
    timer.start(round(1000 * after))
    wait_for_jobs(window)
    return time.perf_counter() - pressed[0] if pressed else 0.0


def exercise(window, path):
    tab, measure = window.map_tab, Stopwatch(window).measure
    view, controller, tables = tab.scatter.view, tab.controller, tab.tables
    window.tabs.setCurrentIndex(0)
    measure("open", lambda: window.data_tab.open_paths([path]))
    measure("train", window.data_tab.map_requested.emit)
    for notch in (30, 20, 5):
        measure(f"mesh, notch {notch}", lambda n=notch: tab.mesh.box_size.setValue(n))
    measure("mesh, automatic", tab.mesh.automatic.click)
    measure("select two clusters", lambda: controller.select_clusters([1, 2]))
    measure("merge", tab.card.merge_button.click)
    measure("undo", window.undo_action.trigger)
    outline = QPolygonF([QPointF(0, 0), QPointF(view.width(), 0), QPointF(0, view.height())])
    measure("lasso", lambda: view.lassoed.emit(Lasso.drawn(outline, view.camera, view.extent)))
    measure("clear the selection", lambda: controller.select_clusters([]))
    for at in (1, 2, 3):
        measure(f"{tables.tabText(at)} tab", lambda at=at: tables.setCurrentIndex(at))
    header = tables.records.grid.horizontalHeader()
    measure("sort records", lambda: header.setSortIndicator(3, Qt.SortOrder.DescendingOrder))
    measure("filter records", lambda: tables.records.search.setText("acute"))
    measure("clear the filter", tables.records.search.clear)
    measure("select all records", tables.records.grid.selectAll)
    header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    tables.setCurrentIndex(1)
    measure("Figure 5", lambda: tables.entropy_view.setCurrentIndex(3))
    tables.entropy_view.setCurrentIndex(0)
    tables.setCurrentIndex(0)
    controller.select_clusters([])
    for at in (3, 1, 0):
        tab.scatter.colouring.setCurrentIndex(at)
        name = f"colour by {tab.scatter.colouring.currentText()}"
        measure(name, lambda at=at: tab.scatter.colouring.activated.emit(at))
    first = view.renderer
    for view.renderer in (PaintedRenderer(), first):
        print(f"  {frames_a_second(view):.0f} frames a second {view.renderer.name}")
    whole = sum(controller.run.map.seconds.values())
    slowest = max(cancel_time(window, whole * share / 8) for share in range(8))
    tab.training.choose_preset(Preset.PUBLISHED)
    slowest = max(slowest, cancel_time(window, 1.0))
    tab.training.choose_preset(Preset.RECOMMENDED)
    print(f"  slowest Cancel {1000 * slowest:.0f} ms")


def main():
    window = start(QApplication([]))
    began = time.perf_counter()
    tabs = list(iter(window.tabs.build_next, False))
    print(f"Start-up: {len(tabs)} more tabs built in {1000 * (time.perf_counter() - began):.0f} ms")
    wait_for_jobs(window)
    for name in sys.argv[1:]:
        print(name)
        exercise(window, Path(name))
    for rows in () if sys.argv[1:] else (11_000, 2_400_000):
        with tempfile.TemporaryDirectory() as scratch:
            pyarrow.csv.write_csv(
                synthetic_extract(rows, 1), path := Path(scratch) / "synthetic.csv"
            )
            print(f"{rows:,} synthetic records")
            exercise(window, path)
    window.close()


if __name__ == "__main__":
    main()
