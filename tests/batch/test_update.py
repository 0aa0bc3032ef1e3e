import hashlib
import json

import pandas as pd
import pytest

from cmr_desktop.batch.main import main
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.history import user_name
from cmr_desktop.workflows.projects import open_project
from tests.map_data import demo_frame


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = demo_frame(1500)
    frame.to_csv("first.csv", index=False)
    frame.assign(Episode=frame.Episode.replace("", "F")).to_csv("second.csv", index=False)


def run(command):
    return main(command.split())


def test_an_update_needs_no_source_file_and_leaves_the_project_alone(tmp_path):
    assert run("map first.csv --out one") == 0
    blanks = pd.read_csv("first.csv").Episode.isna().sum()
    (tmp_path / "first.csv").unlink()
    before = (tmp_path / "one/project.cmrproj").read_bytes()
    assert run("update one/project.cmrproj second.csv --out two") == 0
    assert run("update one/project.cmrproj second.csv --out one") == 2
    assert run("update one/project.cmrproj second.csv --out two --ignore Age") == 2
    assert (tmp_path / "one/project.cmrproj").read_bytes() == before
    pd.testing.assert_frame_equal(pd.read_csv("one/records.csv"), pd.read_csv("two/records.csv"))
    summary = json.loads((tmp_path / "two/summary.json").read_text())
    assert (
        f"The blank Episode type has been corrected in {blanks} overlapping records."
        in summary["findings"]
    )
    audit = open_project(tmp_path / "two/project.cmrproj", None, Progress()).contents.audit
    details = {entry.description: entry.details for entry in audit}
    assert details["Import second.csv"].endswith(
        hashlib.sha256((tmp_path / "second.csv").read_bytes()).hexdigest()
    )
    assert '"seed":0' in details["Train a map (Recommended, seed 0)"]
    assert {entry.user for entry in audit} == {user_name()}


def test_the_passphrase_comes_from_the_environment(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CMR_PASSPHRASE", "a long passphrase")
    assert (
        run("map first.csv --out one")
        == run("update one/project.cmrproj second.csv --out two")
        == 0
    )
    assert b"EMIS" not in (tmp_path / "two/project.cmrproj").read_bytes()
    monkeypatch.delenv("CMR_PASSPHRASE")
    assert run("update two/project.cmrproj second.csv --out three") == 2
    assert "Set CMR_PASSPHRASE" in capsys.readouterr().err


def test_a_file_that_is_no_project_exits_2(capsys):
    assert run("update first.csv second.csv --out two") == 2
    assert "not a CMR Desktop project" in capsys.readouterr().err
