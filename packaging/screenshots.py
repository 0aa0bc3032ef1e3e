"""Remake the manual's pictures from the synthetic demo.

xvfb-run -s "-screen 0 1400x800x24" .venv/bin/python packaging/screenshots.py
"""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from cmr_desktop.ui.main import start

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.gui.driving import wait_for_jobs  # noqa: E402


def main() -> None:
    window = start(QApplication([]))
    cluster_map, weekly = window.map_tab, window.weekly_tab

    def picture(name: str, *steps) -> None:
        for step in steps:
            step()
            wait_for_jobs(window)
        window.grab().save(str(ROOT / "docs" / "images" / f"{name}.png"))

    picture("data", window.data_tab.open_demo)
    picture("cluster-map", window.data_tab.map_requested.emit)
    picture(
        "episode-type",
        lambda: cluster_map.scatter.colouring.setCurrentText("Episode type"),
        lambda: cluster_map.scatter.colouring.activated.emit(0),
        lambda: cluster_map.tables.setCurrentIndex(2),
        lambda: cluster_map.tables.episode_view.setCurrentText("Archetypes"),
    )
    picture(
        "weekly-update",
        lambda: window.tabs.setCurrentWidget(weekly),
        weekly.controller.add_demo_upload,
    )
    window.workspace.jobs.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as preferences:
        os.environ["XDG_CONFIG_HOME"] = preferences
        main()
