import pytest
from PySide6.QtWidgets import QFileDialog

from cmr_desktop.ui.widgets.banner import Banner
from tests.gui.driving import dialog_of, press
from tests.map_data import demo_frame


@pytest.fixture
def tab(window, settle):
    tab = window.weekly_tab
    assert "Make a cluster map first" in tab.uploads.add_button.toolTip()
    for step in (
        window.data_tab.open_demo,
        window.data_tab.map_requested.emit,
        tab.uploads.demo_button.click,
    ):
        step()
        settle()
    window.tabs.setCurrentWidget(tab)
    return tab


def test_the_findings_and_every_page(tab, window, settle):
    banners = [item for item in tab.findings.items if isinstance(item, Banner)]
    assert "has grown for ages 5 to 14" in banners[0].text
    assert "has fallen silent" in banners[1].text
    pictures = set()
    for page in range(tab.pages.count()):
        tab.pages.setCurrentIndex(page)
        settle()
        pictures.add(bytes(tab.pages.currentWidget().grab().toImage().constBits()))
    assert len(pictures) == 7
    banners[0].remedy_button.click()
    tab.pages.incidence.content.breakdown.setCurrentText("Age band")
    tab.pages.incidence.content.breakdown.activated.emit(1)
    settle()
    assert "H27z" in tab.pages.incidence.content.table.model.table.title
    assert [text for _, text in tab.pages.incidence.content.chart.legend.lines][:2] == [
        "0 to 4",
        "5 to 14",
    ]


def test_conditions_list_sizes_and_exclusion(tab, window, settle, tmp_path, monkeypatch):
    tab.uploads.conditions_button.click()
    dialog = dialog_of(tab)
    dialog.add_button.click()
    dialog.name.setText("<i>Flu")
    press(tab, "OK")
    assert "some codes" in dialog.banner.text
    dialog.lists["read"].setPlainText("H27")
    assert "H27z." in dialog.matches.text()
    press(tab, "OK")
    settle()
    assert tab.findings.items[0].text.startswith("<i>Flu has grown")

    demo_frame()[["Practice ID"]].drop_duplicates().assign(Size=5000).to_csv(
        tmp_path / "s.csv", index=False
    )
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "s.csv"), ""))
    tab.uploads.options_button.click()
    press(tab, "Load…")
    settle()
    press(tab, "OK")
    settle()
    before = tab.pages.incidence.content.table.model.table["List size"].values[0]
    tab.pages.setCurrentIndex(2)
    tab.pages.recording.content.table.grid.selectRow(0)
    tab.pages.recording.content.exclude_button.click()
    settle()
    assert "Excluded" in tab.pages.recording.content.table.model.table["Note"].text(0)
    tab.pages.setCurrentIndex(0)
    settle()
    assert tab.pages.incidence.content.table.model.table["List size"].values[0] == before - 5000


def test_a_bad_upload_loses_nothing_and_one_can_be_withdrawn(tab, window, settle, tmp_path):
    update = window.workspace.project.weekly
    (tmp_path / "wrong.csv").write_text("a,b\n1,2\n")
    tab.controller.add_upload([tmp_path / "wrong.csv"])
    settle()
    assert "which this map needs" in tab.problem.text
    assert window.workspace.project.weekly is update
    tab.uploads.uploads.setCurrentRow(0)
    tab.uploads.withdraw_button.click()
    settle()
    assert window.workspace.project.weekly.records == 11_000
    window.undo_action.trigger()
    assert tab.uploads.uploads.count() == 2


def test_an_edit_to_the_map_is_offered_to_the_update_and_retraining_shows_all(tab, window, settle):
    window.map_tab.controller.select_clusters([1, 2])
    window.map_tab.card.merge_button.click()
    settle()
    tab.advice.remedy_button.click()
    settle()
    assert 2 not in window.workspace.project.weekly.clusters.keys
    tab.uploads.retrain_button.click()
    settle()
    records = window.workspace.project.weekly.records
    assert f"of the {records:,} records" in window.map_tab.headline.text()
    assert not tab.advice.text
    assert not window.map_tab.caution.text
