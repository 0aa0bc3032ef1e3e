"""The longest that the window stalls during each step of the Data tab, on a large extract.

python -m tests.benchmarks.data_tab [FILE]
"""

import itertools
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from cmr_desktop.records import choices as rules
from cmr_desktop.ui.main import start
from cmr_desktop.ui.tabs.data.filter_dialogs import ValuesDialog

ROWS = 2_400_000


def main():
    window = start(QApplication([]))
    tab, jobs = window.data_tab, window.workspace.jobs

    def measure(name, action):
        ticks, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(interval=5)

        def tick():
            ticks.append(time.perf_counter())
            if jobs.idle and len(ticks) > 3:
                loop.quit()

        timer.timeout.connect(tick)
        action()
        timer.start()
        loop.exec()
        timer.stop()
        stall = max(later - earlier for earlier, later in itertools.pairwise(ticks))
        print(f"{name:28} {ticks[-1] - ticks[0]:6.2f} s, longest stall {1000 * stall:4.0f} ms")

    def change(name, edit):
        measure(name, lambda: tab.editor.change(name, edit))

    def open_extract():
        if sys.argv[1:]:
            tab.open_paths([Path(sys.argv[1])])
        else:
            tab.opening_screen.rows.setValue(ROWS)
            tab.opening_screen.patients.setChecked(True)
            tab.open_demo()

    measure("start", lambda: None)
    measure("open", open_extract)
    measure(
        "cancel after 0.3 s", lambda: (open_extract(), QTimer.singleShot(300, tab.editor.cancel))
    )
    if not sys.argv[1:]:
        event = rules.EventWithin(name="Again", patient="Patient ID", start="Event Date", days=14)
        change("filter", lambda c: c.adding(filters=rules.RangeFilter(column="Age", low=18)))
        change("change a role", lambda c: c.with_column("Coding System", role="ignored"))
        change("leave out duplicates", lambda c: c.but(drop_duplicates=True))
        change("event within 14 days", lambda c: c.adding(derived=event))
        change("group", lambda c: c.but(group_by=("Patient ID", "Event Date")))
        measure("list patient IDs", lambda: ValuesDialog(tab.editor, "Patient ID").open())
    jobs.close()


if __name__ == "__main__":
    main()
