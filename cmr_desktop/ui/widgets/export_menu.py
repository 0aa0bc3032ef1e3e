"""Copying and saving a table or its figure. Every tab's results leave through here."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QWidget

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.statements import Amount, Private, Statement, Value
from cmr_desktop.core.tables import Table
from cmr_desktop.core.wording import counted
from cmr_desktop.reports.confidential import MARK, write_exact
from cmr_desktop.reports.control.register import Released
from cmr_desktop.reports.document import Chart, Shown, shown_table, table_of
from cmr_desktop.reports.settings import ReportSettings
from cmr_desktop.reports.text import clipboard_text, protected_text
from cmr_desktop.ui.jobs import Job
from cmr_desktop.ui.theme import icon
from cmr_desktop.ui.widgets.file_dialogs import ask_where_to_save
from cmr_desktop.ui.widgets.parts import tool_button
from cmr_desktop.ui.widgets.questions import Then, ask, tell
from cmr_desktop.ui.workspace import Workspace

if TYPE_CHECKING:
    from cmr_desktop.workflows.releasing import Releasable

MOST_COPIED_CELLS = 1_000_000
COPY_EXACT, SAVE_EXACT = "Copy exact (internal)", "Save exact (internal)…"
_EXACT_WARNING = (
    "This holds exact counts or single records, which could identify a patient. Keep it inside "
    "your organisation’s secure area."
)
_TABLE_TYPES = "CSV (*.csv);;Excel (*.xlsx);;Word (*.docx);;PDF (*.pdf);;HTML (*.html)"
_FIGURE_TYPES = f"Picture, with its table (*.png);;{_TABLE_TYPES}"


def allow_exact(workspace: Workspace, parent: QWidget, title: str, verb: str, then: Then) -> None:
    """Asked once while the project is open."""

    def agree() -> None:
        workspace.exact_copies_allowed = True
        then()

    if workspace.exact_copies_allowed:
        then()
    else:
        ask(parent, title, _EXACT_WARNING, {verb: agree})


def ask_to_save_exact(
    workspace: Workspace, parent: QWidget, name: str, save: Callable[[Path], object]
) -> None:
    title, start = "Save exact rows: keep the file in your secure area", f"{name}-{MARK}.csv"
    choose = partial(ask_where_to_save, parent, title, start, "CSV (*.csv)", save)
    allow_exact(workspace, parent, "Save exact rows", "Choose where…", choose)


def note_exact_save(workspace: Workspace, what: Value, path: Path, rows: int | None = None) -> None:
    """Without `rows`, there was one for each of the open records."""
    if rows is None:
        rows = len(workspace.project.extract.dataset) if workspace.project.extract else 0
    _note_exact(workspace, "saved", what, rows, path)
    workspace.announced.emit(f"Saved {path.name}, for internal use only.")


def _note_exact(workspace: Workspace, done: str, what: Value, rows: int, path: Path | None) -> None:
    wording = Statement.of(
        "{done} confidential rows of {what}: {rows}{where}",
        done=done,
        what=what,
        rows=Amount(rows, "row"),
        where=Private(f", as {path.name}") if path else "",
    )
    _record(workspace, wording)


def _record(
    workspace: Workspace, wording: Statement, details: str = "", released: Released | None = None
) -> None:
    said = str(wording)
    workspace.record(said[0].upper() + said[1:], details, wording, released)


def _named(table: Table) -> Private:
    """Its title on the screen may name something rare, so a report has its id."""
    instead = f"the table {table.exhibit.id}" if table.exhibit else "a list of records or steps"
    return Private(f"‘{table.title}’", instead)


def _file_name(title: str) -> str:
    """Up to any colon, after which a title may name a condition or an outcome."""
    return " ".join(re.findall(r"\w+", title.partition(":")[0])).capitalize() or "Table"


class ExportMenu:
    """`chosen` gives the table on show, and the rows of it that are wanted."""

    def __init__(
        self, workspace: Workspace, owner: QWidget, chosen: Callable[[], tuple[Table, np.ndarray]]
    ) -> None:
        self._workspace, self._owner, self._chosen = workspace, owner, chosen
        self._window = workspace.window  # the owner may have closed by the time that a job ends
        self.actions = [
            self._action("Copy", self.copy, "shield", "Ctrl+C"),
            self._action("Copy the figure", self.copy_figure, "shield"),
            self._action("Save…", self.save, "shield"),
            self._action(COPY_EXACT, self.copy_exact, "warning", "Ctrl+Shift+C"),
            self._action(SAVE_EXACT, self.save_exact, "warning"),
        ]

    def button(self, what: str, exact: bool = True) -> QToolButton:
        widget = tool_button(f"Copy or save {what}", lambda: None, "copy")
        menu = QMenu(widget)
        menu.addSection("Under disclosure control")
        menu.addActions(self.actions[:3])
        if exact:
            menu.addSection("Confidential")
            menu.addActions(self.actions[3:])
        widget.setMenu(menu)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return widget

    def copy(self) -> None:
        def text(found: "Releasable") -> str:
            return protected_text(shown_table(found.exhibit), found.notes)

        def deliver(found: "Releasable", copied: str) -> None:
            QApplication.clipboard().setText(copied)
            self._note(found, shown_table(found.exhibit))

        self._with_exhibit(text, deliver)

    def copy_figure(self) -> None:
        def deliver(found: "Releasable", image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._note(found, found.exhibit)

        self._with_exhibit(lambda found: QImage.fromData(found.picture()), deliver)

    def save(self) -> None:
        project = self._workspace.project

        def choose(found: "Releasable", _: object) -> None:
            from cmr_desktop.workflows.releasing import save_exhibit

            exhibit = found.exhibit
            is_figure = isinstance(exhibit, Chart)
            suffix, types = (".png", _FIGURE_TYPES) if is_figure else (".csv", _TABLE_TYPES)
            start = _file_name(exhibit.title) + suffix

            def write(path: Path) -> None:
                saved = exhibit if path.suffix.lower() == ".png" else shown_table(exhibit)
                self._run(
                    lambda progress: save_exhibit(project, exhibit, path, progress, found.about),
                    lambda _: self._note(found, saved, path),
                )

            title = "Save, under disclosure control"
            ask_where_to_save(self._window, title, start, types, write, has_patient_data=False)

        self._with_exhibit(lambda _: None, choose)

    def copy_exact(self) -> None:
        workspace, (table, rows) = self._workspace, self._chosen()
        project = workspace.project

        def work(progress: Progress) -> str:
            from cmr_desktop.workflows.releasing import exact_notes

            # A few rows are for pasting into other work, where notes would be in the way.
            is_whole = len(rows) == len(table)
            return clipboard_text(
                table, progress.each(rows), exact_notes(project, table, rows) if is_whole else ()
            )

        def deliver(text: str) -> None:
            QApplication.clipboard().setText(text)
            _note_exact(workspace, "copied", _named(table), len(rows), None)
            workspace.announced.emit(f"Copied {len(rows):,} rows, for internal use only.")

        if len(rows) * len(table.fields) > MOST_COPIED_CELLS:
            workspace.announced.emit(
                f"Nothing was copied: the limit is {MOST_COPIED_CELLS:,} cells. Filter the rows."
            )
        else:
            allow_exact(
                workspace, self._window, COPY_EXACT, "Copy", partial(self._run, work, deliver)
            )

    def save_exact(self) -> None:
        workspace, (table, rows) = self._workspace, self._chosen()
        project = workspace.project

        def work(path: Path, progress: Progress) -> Path:
            from cmr_desktop.workflows.releasing import exact_notes

            about = exact_notes(project, table, rows) or [f"Table: {table.title}"]
            return write_exact(table, rows, path, project.files_read, progress, about)

        def write(path: Path) -> None:
            done = partial(note_exact_save, workspace, _named(table), rows=len(rows))
            self._run(partial(work, path), done)

        ask_to_save_exact(workspace, self._window, _file_name(table.title), write)

    def _with_exhibit(
        self, use: Callable[["Releasable"], Any], then: Callable[["Releasable", Any], None]
    ) -> None:
        """`use` runs in the worker, and `then` is given what it made."""
        project, (table, rows) = self._workspace.project, self._chosen()
        wanted = None if len(rows) == len(table) else rows
        audit = tuple(self._workspace.history.audit)

        def work(progress: Progress) -> tuple["Releasable", Any]:
            from cmr_desktop.workflows.releasing import releasable  # it would slow the start

            found = releasable(project, table, wanted, audit, progress)
            return found, use(found)

        def check(result: tuple["Releasable", Any]) -> None:
            question = "This result is out of date: the data have changed since it was made."
            if result[0].is_stale:
                ask(
                    self._window, "Out of date", question, {"Use it anyway": partial(then, *result)}
                )
            else:
                then(*result)

        self._run(work, check)

    def _run(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        def refuse(reason: str) -> None:
            tell(self._window, "Nothing was copied or saved", reason)

        def report(fraction: float, message: str) -> None:
            self._workspace.announced.emit(f"{message}… {fraction:.0%}")

        self._workspace.jobs.start_short(object(), Job(work, done, refuse, report))

    def _note(self, found: "Releasable", shown: Shown, path: Path | None = None) -> None:
        rule = (self._workspace.project.report or ReportSettings()).rule
        table, is_figure = table_of(shown), isinstance(shown, Chart)
        wording = Statement.of(
            "{done} the protected {kind} {what}: {rows}, under the {rule} rule{where}",
            done="saved" if path else "copied",
            kind="figure" if is_figure else "table",
            what=Private(f"‘{shown.title}’", table.id),
            rows=counted(len(table), "row"),
            rule=rule.title,
            where=Private(f", as {path.name}") if path else "",
        )
        _record(self._workspace, wording, rule.describe(), found.released)
        done = f"Saved {path.name}" if path else "Copied"
        self._workspace.announced.emit(f"{done}, under the {rule.title} rule. {rule.describe()}")

    def _action(self, text: str, slot: Callable[[], None], picture: str, keys: str = "") -> QAction:
        action = QAction(icon(picture), text, self._owner)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: slot())
        return action
