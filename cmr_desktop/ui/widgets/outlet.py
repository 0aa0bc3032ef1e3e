"""Copying and saving a table or its figure. Every tab's results leave through here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QToolButton, QWidget

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.core.tables import Table
from cmr_desktop.project.report_settings import ReportSettings
from cmr_desktop.reports.confidential import MARK, write_exact
from cmr_desktop.reports.control.protected import Protected
from cmr_desktop.reports.document import Chart, shown_table
from cmr_desktop.reports.text import clipboard_text, protected_text
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.theme import icon
from cmr_desktop.ui.widgets.parts import ask, confirm, tool_button
from cmr_desktop.ui.workspace import Workspace

Exhibit = Protected | Chart
MOST_COPIED_CELLS = 1_000_000
COPY_EXACT, SAVE_EXACT = "Copy exact (internal)", "Save exact (internal)…"
_TABLE_TYPES = "CSV (*.csv);;Excel (*.xlsx);;Word (*.docx);;PDF (*.pdf);;HTML (*.html)"
_FIGURE_TYPES = f"Picture, with its table (*.png);;{_TABLE_TYPES}"


def allow_exact(workspace: Workspace, parent: QWidget, title: str, verb: str) -> bool:
    """Asked once while the project is open."""
    workspace.exact_copies_allowed = workspace.exact_copies_allowed or confirm(
        parent,
        title,
        "This holds exact counts or single records, which could identify a patient. Keep it "
        "inside your organisation's secure area.",
        verb,
    )
    return workspace.exact_copies_allowed


def choose_file(parent: QWidget, title: str, start: str, types: str) -> Path | None:
    """Not every system's dialog adds the chosen type's suffix."""
    name, chosen = QFileDialog.getSaveFileName(parent, title, start, types)
    suffix = (chosen or types).partition("(*")[2].partition(")")[0]
    is_complete = Path(name).suffix and f"*{Path(name).suffix.lower()})" in types
    return Path(name if is_complete else name + suffix) if name else None


class Outlet:
    """`chosen` gives the table on show, and the rows of it that are wanted."""

    def __init__(
        self, workspace: Workspace, owner: QWidget, chosen: Callable[[], tuple[Table, np.ndarray]]
    ) -> None:
        self._workspace, self._owner, self._chosen = workspace, owner, chosen
        self.actions = [
            self._action("Copy", self.copy, "shield", "Ctrl+C"),
            self._action("Copy the figure", self.copy_figure, "shield"),
            self._action("Save…", self.save, "shield"),
            self._action(COPY_EXACT, self.copy_exact, "warning", "Ctrl+Shift+C"),
            self._action(SAVE_EXACT, self.save_exact, "warning"),
        ]

    def button(self, exact: bool = True) -> QToolButton:
        widget = tool_button("Copy or save", lambda: None, "copy")
        menu = QMenu(widget)
        for heading, actions in (
            ("Under disclosure control", self.actions[:3]),
            ("Confidential", self.actions[3:] * exact),
        ):
            if actions:
                menu.addSection(heading)
                menu.addActions(actions)
        widget.setMenu(menu)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return widget

    def copy(self) -> None:
        def deliver(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._note("Copy a protected table", "Copied")

        self._with_exhibit(lambda exhibit: protected_text(shown_table(exhibit)), deliver)

    def copy_figure(self) -> None:
        def picture(exhibit: Exhibit) -> QImage:
            if not isinstance(exhibit, Chart):
                raise InputError("This table has no figure.")
            return QImage.fromData(exhibit.png)

        def deliver(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._note("Copy a protected figure", "Copied")

        self._with_exhibit(picture, deliver)

    def save(self) -> None:
        project = self._workspace.project

        def choose(exhibit: Exhibit) -> None:
            from cmr_desktop.workflows.report_exhibits import save_exhibit

            is_figure = isinstance(exhibit, Chart)
            start, types = (
                ("figure.png", _FIGURE_TYPES) if is_figure else ("table.csv", _TABLE_TYPES)
            )
            if path := choose_file(self._owner, "Save, under disclosure control", start, types):
                self._run(
                    lambda progress: save_exhibit(project, exhibit, path, progress),
                    lambda _: self._note(f"Save protected as {path.name}", f"Saved {path.name}"),
                )

        self._with_exhibit(lambda exhibit: exhibit, choose)

    def copy_exact(self) -> None:
        workspace, (table, rows) = self._workspace, self._chosen()

        def deliver(text: str) -> None:
            QApplication.clipboard().setText(text)
            workspace.record(f"Copy exact rows of {table.title} ({len(rows):,})")
            workspace.announced.emit(f"Copied {len(rows):,} rows, for internal use only.")

        if len(rows) * len(table.fields) > MOST_COPIED_CELLS:
            workspace.announced.emit(
                f"Nothing was copied: the limit is {MOST_COPIED_CELLS:,} cells. Filter the rows."
            )
        elif allow_exact(workspace, self._owner, COPY_EXACT, "Copy"):
            self._run(lambda _: clipboard_text(table, rows), deliver)

    def save_exact(self) -> None:
        workspace, (table, rows) = self._workspace, self._chosen()

        def saved(path: Path) -> None:
            workspace.record(f"Save exact rows of {table.title} as {path.name}")
            workspace.announced.emit(f"Saved {path.name}, for internal use only.")

        inputs = workspace.project.extract.files_read if workspace.project.extract else ()
        title = "Save exact rows: keep the file in your secure area"
        if allow_exact(workspace, self._owner, SAVE_EXACT.rstrip("…"), "Save") and (
            path := choose_file(self._owner, title, f"table-{MARK}.csv", "CSV (*.csv)")
        ):
            self._run(lambda progress: write_exact(table, rows, path, inputs, progress), saved)

    def _with_exhibit(self, use: Callable[[Exhibit], Any], then: Callable[[Any], None]) -> None:
        project, (table, rows) = self._workspace.project, self._chosen()
        wanted = None if len(rows) == len(table) else rows

        def work(_: Progress) -> tuple[Any, bool]:
            from cmr_desktop.workflows.report_exhibits import releasable  # it would slow the start

            found = releasable(project, table, wanted)
            return use(found.exhibit), found.is_stale

        def check(result: tuple[Any, bool]) -> None:
            question = "This result is out of date: the data have changed since it was made."
            if not result[1] or confirm(self._owner, "Out of date", question, "Use it anyway"):
                then(result[0])

        self._run(work, check)

    def _run(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        def refuse(reason: str) -> None:
            ask(self._owner, "Nothing was copied or saved", reason, {"OK": lambda: None})

        self._workspace.jobs.start_short(object(), Job(work, done, refuse))

    def _note(self, step: str, done: str) -> None:
        rule = (self._workspace.project.report or ReportSettings()).rule
        self._workspace.record(step, rule.describe())
        self._workspace.announced.emit(f"{done}, under the {rule.title} rule. {rule.describe()}")

    def _action(self, text: str, slot: Callable[[], None], picture: str, keys: str = "") -> QAction:
        action = QAction(icon(picture), text, self._owner)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: slot())
        return action
