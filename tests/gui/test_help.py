import hashlib
import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QFileDialog

from cmr_desktop.core.installation import check_files
from cmr_desktop.core.progress import Progress
from cmr_desktop.ui import error_log
from cmr_desktop.ui.help import check_dialog
from cmr_desktop.workflows.self_test import Check
from tests.gui.driving import choose, dialog_of, press


@pytest.fixture
def saved(monkeypatch, tmp_path):
    path = tmp_path / "saved.txt"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    return path


def test_f1_opens_the_page_of_each_tab(window):
    (help_action,) = (each for each in window.help.actions() if each.shortcut().toString() == "F1")
    for at in range(window.tabs.count()):
        window.tabs.setCurrentIndex(at)
        help_action.trigger()
        title = window.help.manual.page.toPlainText().partition("\n")[0]
        assert window.tabs.tabText(at).lower() in title.lower()


def test_a_search_goes_to_the_section_and_marks_the_words(window, qtbot):
    choose(window.help, "Search the help…")
    dialog = window.help.manual
    dialog.resize(900, 300)  # so that the page must scroll
    qtbot.keyClicks(dialog.query, "how do I save safely?")
    qtbot.waitUntil(lambda: dialog.found.isVisible() and bool(dialog.contents.currentItem()))
    assert dialog.contents.currentItem().data(Qt.AccessibleTextRole) == "Projects: Saving safely"
    assert dialog.page.verticalScrollBar().value() > 0
    assert {"Saving", "saved"} <= {m.cursor.selectedText() for m in dialog.page.extraSelections()}
    qtbot.keyClick(dialog.query, Qt.Key.Key_Return)
    assert dialog.isVisible()

    dialog.query.setText("passphrase xylophone ((")
    qtbot.waitUntil(lambda: not dialog.contents.count())
    assert (dialog.contents.count(), dialog.found.text()) == (0, "Nothing found. Try fewer words.")
    dialog.page.anchorClicked.emit(QUrl("project-format.md"))
    assert (dialog.page.name, dialog.query.text()) == ("project-format.md", "")


def test_diagnostics_show_an_error_but_nothing_of_the_records(
    window, settle, saved, monkeypatch, tmp_path
):
    monkeypatch.setattr(error_log, "user_log_path", lambda *_, **__: tmp_path)
    cell, extract = "Quinsy", tmp_path / "Ward nine.csv"
    extract.write_text(f"Complaint,Age\n{cell},40\nCough,41\n")
    window.data_tab.open_paths([extract])
    settle()
    with pytest.raises(ValueError) as raised:
        int(cell)
    error_log.log_error(raised.value)
    choose(window.help, "Save diagnostics…")
    text = saved.read_text(encoding="utf-8")
    assert "ValueError" in text and "has: extract" in text and "with OpenGL" in text
    assert not re.search("Quinsy|Complaint|Ward nine", text)


def test_a_failed_check_is_shown_and_can_be_saved(window, settle, saved, monkeypatch):
    checks = [Check("Cluster map", True, "9 clusters"), Check("Report", False, "no PDF")]
    monkeypatch.setattr(check_dialog, "self_test", lambda _: checks)
    choose(window.help, "Check this computer…")
    assert not dialog_of(window).save_button.isEnabled()
    settle()
    assert dialog_of(window).banner.text.startswith("Failed: Report.")
    press(window, "Save the result…")
    lines = saved.read_text(encoding="utf-8").splitlines()
    assert lines[0] == "CMR Desktop check: FAILED"
    assert {"Passed  Settings folder: can be written", "FAILED  Report: no PDF"} <= set(lines)


def test_a_changed_or_quarantined_program_file_is_named(tmp_path):
    sums, digest = tmp_path / "SHA256SUMS.txt", hashlib.sha256(b"good").hexdigest()
    sums.write_text("".join(f"{digest}  {name}\n" for name in ("a b.dll", "c.dll", "d.dll")))
    (tmp_path / "a b.dll").write_bytes(b"good")
    (tmp_path / "c.dll").write_bytes(b"bad")
    passed, found = check_files(sums, Progress())
    assert not passed
    assert found == "1 of 3 are as released; c.dll (changed); d.dll (missing or blocked)"
