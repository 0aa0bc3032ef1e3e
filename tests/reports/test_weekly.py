from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import pytest

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.records.coding import among, relabel, row_values
from cmr_desktop.records.dataset import Column, Role
from cmr_desktop.reports.document import Answer, Notice
from cmr_desktop.reports.settings import ReportSettings
from cmr_desktop.surveillance import exhibits
from cmr_desktop.surveillance.findings import TOO_FEW
from cmr_desktop.surveillance.incidence import incidence
from cmr_desktop.workflows import weekly
from cmr_desktop.workflows.releasing import releasable, save_exhibit
from cmr_desktop.workflows.reporting import make_report
from cmr_desktop.workflows.uploads import Answers
from tests.map_data import demo_frame
from tests.weekly_data import DATE, MONDAY, dated, demo_project, pair, project_of, stream, upload

SUMMER = MONDAY + 7 * 16


def report_of(project, internal=False):
    return make_report(project, (), ReportSettings(), Progress(), internal).document


def notices(document):
    blocks = document.sections[0].blocks
    return [getattr(b, "text", b) for b in blocks if isinstance(b, Notice | Answer)]


def test_a_system_with_a_name_like_a_practices_keeps_its_alert():
    records = stream(np.random.default_rng(0), 7)
    system, episode = records["Clinical System"], records["Episode"]
    is_lost = among(system.labels, ["EMIS LV"])[system.codes]
    is_lost &= row_values(records[DATE]) >= MONDAY + 42
    changed = {
        system: relabel(system, pc.replace_substring(system.labels, "EMIS LV", "Practice Manager")),
        episode: replace(episode, codes=np.where(is_lost, 0, episode.codes)),
    }
    project = project_of(
        *pair(replace(records, columns=tuple(changed.get(c, c) for c in records.columns)))
    )
    alerts = releasable(project, exhibits.alerts(project.weekly).table()).exhibit
    assert "Practice Manager" in alerts.texts("Among")


def test_a_saved_table_cannot_replace_a_later_upload(tmp_path):
    path = tmp_path / "later.csv"
    demo_frame(500, 1).to_csv(path, index=False)
    saved = path.read_bytes()
    project = weekly.add_upload(demo_project(), [path], Progress(), Answers(overlap="add"))
    shown = releasable(project, exhibits.uploads(project.weekly).table()).exhibit
    with pytest.raises(InputError, match="one of the files that were opened"):
        save_exhibit(project, shown, path, Progress())
    assert path.read_bytes() == saved


@pytest.mark.parametrize("patients", [3, 300])
def test_an_outbreak_is_on_the_first_page_unless_it_is_of_a_few_patients(patients):
    records = stream(np.random.default_rng(0), 7, SUMMER, outbreak=300)
    is_flu = among(records["Read Code"].labels, ["H27z."])[records["Read Code"].codes]
    is_flu &= row_values(records[DATE]) >= SUMMER + 42
    rows = np.arange(len(records))
    ids = np.char.add("P", np.where(is_flu, rows % patients, 1000 + rows % 9000).astype(str))
    columns = *records.columns, Column.of_text("Patient ID", ids)
    project = project_of(*pair(replace(records, columns=columns)))
    assert project.weekly.records.with_role(Role.PATIENT)
    assert any("(H27z.) has grown" in each for each in notices(report_of(project, True)))
    document = report_of(project)
    said, titles = notices(document), [each.title for each in document.numbers]
    assert any("(H27z.) has grown" in each for each in said) == (patients > 3)
    assert any("H27z." in each for each in titles) == (patients > 3)
    assert any("They come from" in each for each in said) == (patients > 3)
    assert said.count(TOO_FEW) == (patients == 3)
    assert "What each upload did" in titles and "Records set apart" not in titles


def test_the_week_of_a_stray_date_is_on_the_screen_and_not_released():
    records = stream(np.random.default_rng(0), 5)
    days = np.r_[MONDAY - 700, row_values(records[DATE])[1:]]
    project = project_of(upload(dated(records, np.arange(len(records)), days)))
    table = incidence(project.weekly, None).table()
    assert table["Note"].text(0) == "Stray dates only"
    assert releasable(project, table).exhibit.table.texts("Week") == table["Week"].texts()[1:]
