"""What the Data tab shows once an extract is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QSplitter, QWidget

from cmr_desktop.core.progress import Progress
from cmr_desktop.core.wording import counted, listed
from cmr_desktop.project.project import Change, Project
from cmr_desktop.records.choices import Choices, Layout, MainCode, Spells
from cmr_desktop.records.extract import Extract
from cmr_desktop.records.spells.making import READMISSION
from cmr_desktop.records.spells.starting import has_episodes, with_spells
from cmr_desktop.reports.confidential import FIRST_LINE, destination
from cmr_desktop.reports.understood import write_understood
from cmr_desktop.ui.tabs.data.columns_view import ColumnsView
from cmr_desktop.ui.tabs.data.editor import Editor
from cmr_desktop.ui.tabs.data.filter_dialogs import review_codes
from cmr_desktop.ui.tabs.data.filters_panel import FiltersPanel
from cmr_desktop.ui.tabs.data.findings_panel import FindingsPanel
from cmr_desktop.ui.tabs.data.reading_dialog import ReadingDialog
from cmr_desktop.ui.tabs.data.shaping_panel import ShapingPanel
from cmr_desktop.ui.tabs.data.spells_dialog import MAKE_SPELLS
from cmr_desktop.ui.tabs.data.table_dialogs import HeadingsDialog
from cmr_desktop.ui.widgets import parts
from cmr_desktop.ui.widgets.export_menu import ask_to_save_exact, note_exact_save
from cmr_desktop.ui.widgets.file_dialogs import ask_for_files
from cmr_desktop.ui.widgets.list_notice import ListNotice
from cmr_desktop.ui.widgets.menus import menu_button, offer
from cmr_desktop.ui.widgets.parts import (
    STRETCH,
    button,
    card,
    choice_box,
    digit_width,
    fill,
    label,
    row,
    stack,
)
from cmr_desktop.ui.widgets.table_view import TableView
from cmr_desktop.workflows.list_checks import rule_doubts
from cmr_desktop.workflows.opening import open_files

MOST_PREVIEW_COLUMNS = 200
_SIDE_IN_DIGITS = 48


class ExtractScreen(QWidget):
    def __init__(
        self,
        editor: Editor,
        choose_files: Callable[[], None],
        offer_demo: Callable[[], None],
        make_map: Callable[[], None],
        predict_readmission: Callable[[], None],
    ) -> None:
        super().__init__()
        self._editor, self._choose_files, self._offer_demo = editor, choose_files, offer_demo
        self.title, self.summary = label(look="heading", wrap=False), label(look="muted")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.sheet = choice_box([])
        self.sheet.setAccessibleName("Sheet")
        self.sheet.activated.connect(self._read_sheet)
        self._sheet_field = parts.holder(row(label("Sheet", wrap=False), self.sheet))
        self.read_as = button("", lambda: ReadingDialog(editor).open(), "table")
        self.files = menu_button("Files", self._offer_files, "open")
        self.map_button = button("Make a cluster map", make_map, "map", primary=True)
        self.spells_button = button(MAKE_SPELLS, self._make_spells, "merge", primary=True)
        self.spells_button.setToolTip("One record for each spell, with scores and readmissions")
        self.predict_button = button(
            "Predict readmission", predict_readmission, "curve", primary=True
        )
        header = row(
            stack(self.title, self.summary, gap=1),
            self._sheet_field,
            self.read_as,
            self.files,
            self.map_button,
            self.spells_button,
            self.predict_button,
        )
        header.setStretch(0, 1)

        self.columns = ColumnsView(editor)
        hint = label("Click a type, role or missing share to correct it.", "muted", wrap=False)
        hint.setMinimumWidth(1)
        self.main_code = parts.combo("Main code", 18)
        self.main_code.setToolTip("The codes that the map and the weekly counts follow")
        self.main_code.activated.connect(self._follow_code)
        self._main_codes: tuple[MainCode, ...] = ()
        self._main_code_field = parts.holder(row(label("Main code", wrap=False), self.main_code))
        self.preview = TableView(editor.workspace, "Preview")
        self.preview.bar.insertWidget(0, label("Preview", "heading", wrap=False))
        self.preview.caption.setProperty("look", "muted")
        self.preview.grid.setStyleSheet("QTableView::item { padding: 0 3px; }")
        tables = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=parts.GAP
        )
        tables.addWidget(
            card(
                stack(
                    row(
                        label("Columns", "heading"),
                        hint,
                        STRETCH,
                        self.columns.search,
                        self._main_code_field,
                    ),
                    self.columns,
                    gap=6,
                )
            )
        )
        tables.addWidget(card(stack(self.preview)))
        tables.setSizes([560, 440])

        self.filters, self.shaping = FiltersPanel(editor), ShapingPanel(editor)
        self.findings = FindingsPanel(editor)
        cards = stack(
            *(card(stack(panel)) for panel in (self.filters, self.shaping, self.findings))
        )
        cards.setStretch(2, 1)
        side = parts.scrolled(parts.holder(cards))
        side.setFixedWidth(_SIDE_IN_DIGITS * digit_width(self))
        self.lists = ListNotice(editor.workspace, rule_doubts, partial(review_codes, editor))
        layout = stack(header, self.lists, row(tables, side))
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_extract(self, extract: Extract) -> None:
        upload, dataset = extract.uploads[0], extract.dataset
        self.title.setText(extract.name)
        self.summary.setText(_summarise(extract))
        self.read_as.setText(
            f"Read as {extract.layout.name}…" if extract.layout else "No known layout…"
        )
        self.read_as.setVisible(not extract.synthetic)
        self._main_codes = extract.main_codes
        fill(self.main_code, [each.name for each in self._main_codes])
        self._main_code_field.setVisible(bool(self._main_codes))
        fill(self.sheet, upload.sheets, upload.sheet)
        self._sheet_field.setVisible(len(upload.sheets) > 1 and not extract.later_uploads)
        parts.set_obstacle(self.map_button, "" if len(dataset) else "The filters leave no records.")
        self._offer_next_step(extract)
        caption = "The records to be analysed." if len(dataset) else "The filters leave no records."
        if len(dataset.columns) > MOST_PREVIEW_COLUMNS:
            caption += f" Only the first {MOST_PREVIEW_COLUMNS} columns are shown."
        self.preview.caption.setText(caption)
        self.preview.show_table(extract.preview(MOST_PREVIEW_COLUMNS))
        for panel in (self.columns, self.filters, self.shaping, self.findings):
            panel.show_extract(extract)

    @property
    def main_button(self) -> QPushButton:
        offered = (
            each for each in (self.spells_button, self.predict_button) if not each.isHidden()
        )
        return next(offered, self.map_button)

    def _offer_next_step(self, extract: Extract) -> None:
        choices, had_focus = extract.choices, self.spells_button.hasFocus()
        is_raw = not (choices.spells or choices.group_by) and has_episodes(extract.frame)
        self.spells_button.setVisible(is_raw)
        outcome = extract.dataset.or_blank(
            READMISSION if READMISSION in extract.dataset.names else None
        )
        self.predict_button.setVisible(bool(choices.spells) and outcome.distinct > 1)
        parts.set_primary(self.map_button, "map", self.main_button is self.map_button)
        if had_focus:
            self.main_button.setFocus()

    def _make_spells(self) -> None:
        frame = self._editor.extract.frame
        self._editor.change(MAKE_SPELLS, partial(with_spells, frame=frame, rule=Spells()))

    def _offer_files(self, menu: QMenu) -> None:
        editor = self._editor
        needs_file = "" if editor.extract.paths else "these records have no file"
        if editor.extract.later_uploads:
            needs_file = "add them on the Weekly update tab"
        offer(menu, "Open another file…", self._choose_files)
        offer(menu, "Stack more files under this one…", self._stack, needs_file)
        offer(menu, "Open the synthetic demo…", self._offer_demo)
        if other := editor.workspace.project.set_aside:
            swap = Change(f"Switch to {other.name}", Project.switched)
            offer(menu, swap.description, partial(editor.workspace.apply, swap))
        menu.addSeparator()
        fixed = "" if editor.extract.uploads[0].has_layout else "fixed in this format"
        fixed = "fixed by later uploads" if editor.extract.later_uploads else fixed
        offer(menu, "Choose the row of headings…", lambda: HeadingsDialog(editor).open(), fixed)
        offer(menu, "Save the table as CSV (confidential)…", self._save)

    def _stack(self) -> None:
        if more := ask_for_files(self, "Stack more files"):
            extract = self._editor.extract
            paths = [*extract.paths, *more]
            self._editor.open(lambda progress: open_files(paths, extract.choices, progress))

    def _read_sheet(self) -> None:
        sheet, current = self.sheet.currentData(), self._editor.extract.uploads[0].sheet
        if sheet != current:
            # The box follows the project, so it is still right if the sheet cannot be read.
            self.sheet.setCurrentIndex(self.sheet.findData(current))
            self._editor.change(
                f"Read the sheet {sheet}", lambda _: Choices(layout=Layout(sheet=sheet))
            )

    def _follow_code(self, place: int) -> None:
        chosen = self._main_codes[place]
        if chosen != self._editor.extract.main_code:
            self.show_extract(self._editor.extract)  # so that the box is right if this fails
            self._editor.change(
                f"Make {chosen.name} the main code", partial(Choices.but, main_code=chosen)
            )

    def _save(self) -> None:
        editor, extract = self._editor, self._editor.extract
        inputs = editor.workspace.project.files_read

        def write(chosen: Path, progress: Progress) -> Path:
            path = destination(chosen, inputs)
            write_understood(extract, path, progress, FIRST_LINE)
            return path

        def save(path: Path) -> None:
            editor.begin(
                partial(write, path), partial(note_exact_save, editor.workspace, "the table")
            )

        ask_to_save_exact(editor.workspace, self, "table", save)


def _summarise(extract: Extract) -> str:
    later = extract.later_uploads
    rows = len(extract.inputs.main.cells) if later else sum(file.rows for file in extract.uploads)
    size = f"{counted(rows, 'record')} in {counted(len(extract.headings), 'column')}"
    if extract.choices.spells:
        made_up = " All are made up." if extract.synthetic else ""
        return f"{counted(len(extract.frame), 'spell')}, from {counted(rows, 'episode')}.{made_up}"
    if later:
        made_up = " All are made up." if extract.synthetic else ""
        return f"{size}, from {len(later) + 1} uploads, each record once.{made_up}"
    if extract.synthetic:
        return f"{size}, all made up. No real patient is in them."
    skipped = sum(upload.skipped.total() for upload in extract.uploads)
    formats = listed(dict.fromkeys(upload.format for upload in extract.uploads))
    return (
        f"Read {size}, and skipped {counted(skipped, 'row') if skipped else 'no rows'}. {formats}."
    )
