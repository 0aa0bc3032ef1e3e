"""A hospital analyst's whole job, from one file of episodes to a report for release."""

import re

import numpy as np
import pandas as pd
import pytest

from cmr_desktop.records.demo_encounters import synthetic_encounters
from cmr_desktop.records.demo_episodes import DAYS, FIRST_DAY, synthetic_episodes
from tests.gui.driving import answer_file_dialogs, fits
from tests.gui.users import MouseUser
from tests.prediction_data import QUICK
from tests.release_data import quick_packs
from tests.report_data import text_of

CHARTS = 12


@pytest.fixture
def missed(tmp_path):
    """Writes the episodes of adults and children, and gives the spells of uncoded asthma."""
    adults, rng = synthetic_episodes().to_pandas().astype(str), np.random.default_rng(0)
    table, is_missed = synthetic_encounters(600)
    stays = table.to_pandas()
    days = (FIRST_DAY + rng.integers(DAYS, size=len(stays))).astype(str)
    children = pd.DataFrame(
        {"TOKEN_PERSON_ID": "C" + stays["Patient ID"], "PROVSPNOPS": stays["Encounter ID"]}
        | {"STARTAGE": stays.Age, "SEX": stays.Sex.map({"M": "1", "F": "2"})}
        | {"PROCODE": rng.choice(adults.PROCODE, len(stays)), "TRETSPEF": "420"}
        | {"ADMIMETH": "21", "DISMETH": "1", "EPIORDER": "1", "ETHNOS": "A", "IMD_DECILE": "5"}
        | dict.fromkeys(("ADMIDATE", "EPISTART", "EPIEND", "DISDATE"), days)
        | {f"DIAG_0{at}": stays[f"Diagnosis {at}"].str.replace(".", "") for at in range(1, 5)}
    )
    episodes = pd.concat([adults, children]).sample(frac=1, random_state=0)
    for name, part in episodes.groupby(episodes.ADMIDATE >= "2024-12"):
        part.to_csv(tmp_path / ("later.csv" if name else "episodes.csv"), index=False)
    return set(children.PROVSPNOPS[is_missed])


def test_the_hospital_audit(window, missed, monkeypatch, tmp_path):
    user, paths = MouseUser(window), ["episodes.csv", "later.csv", "pack"]
    answer_file_dialogs(lambda _: tmp_path / paths.pop(0), monkeypatch.setattr)
    window.prediction_tab.setup.use(QUICK.but(outcomes=(), afterwards=None))

    for name in ("Open a file…", "Make spells", "Predict readmission"):
        user.presses(name)
    assert "Above the 99.8% limits: SYD." in user.reads()
    user.turns_to("Later file")
    user.presses("Validate on a file…")
    assert "On later.csv, the LASSO model of ‘Emergency readmission’ holds up" in user.reads()

    def is_asthma():
        return any(spell in user.reads() for spell in missed)

    user.turns_to("Asthma screening")
    user.presses("Children only (under 18)")
    user.presses("Run the screen")
    user.types("Reviewer", "Reader A")
    for _ in range(CHARTS):
        user.presses("Yes (Y)" if is_asthma() else "No (N)")
    user.types("Reviewer", "Reader B")
    user.chooses("Queue", "Give a second opinion")
    for at in range(CHARTS):
        user.presses("Yes (Y)" if is_asthma() or at == 0 else "No (N)")
    user.chooses("Queue", "Settle disagreements")
    user.presses("No (N)")
    user.turns_to("Missed cases")
    assert f"agree on {CHARTS - 1} of {CHARTS}" in user.reads() and fits(window)

    user.turns_to("Report")
    user.types("Approval", "IG-2041")
    (tmp_path / "pack").mkdir()
    with quick_packs():
        user.presses("Export")
    (page,) = tmp_path.glob("pack/*/report.html")
    report = " ".join(text_of(page.name, page.read_bytes()).split())
    findings = report.partition("About this report")[0]
    assert re.search(r"limits: SYD\. It had about \d+ events for \d+ expected", findings)
    assert "holds up" in findings and "agreed on about 10" in report
    for needed in ("TRIPOD+AI", "Quan", "Agreement between reviewers", "IG-2041"):
        assert needed in report, needed
    assert "Out of date" not in report and "Reader A" not in report
    assert not re.search(r"SYN\d|\b[SE]\d{7}", report)
