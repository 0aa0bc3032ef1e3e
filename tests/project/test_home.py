"""Whatever happens during a save, the last good file is whole."""

import errno
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from cmr_desktop.core.errors import InputError
from cmr_desktop.core.progress import Progress
from cmr_desktop.project.encryption import Key
from cmr_desktop.project.home import Home, SavedByAnother
from cmr_desktop.workflows.projects import open_project, recover

UNWATCHED = Progress()
RESAVE = """
import os, resource, signal, sys
from pathlib import Path
from cmr_desktop.core.progress import Progress
from cmr_desktop.workflows.projects import open_project
opened = open_project(Path(sys.argv[1]), None, Progress())
def half_way(fraction, message):
    if fraction > 0.5:
        {}
opened.home.store(opened.contents, Progress(half_way))
"""


@pytest.fixture
def home(contents, tmp_path):
    return Home(tmp_path / "drive" / "work.cmrproj").store(contents, UNWATCHED)


def names(home):
    return [path.name for path in home.path.parent.iterdir() if path.suffix != ".lock"]


def resave(home, half_way):
    command = [sys.executable, "-c", RESAVE.format(half_way), home.path]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_kill(home, contents):
    before = home.path.read_bytes()
    assert resave(home, "os.kill(os.getpid(), signal.SIGKILL)").returncode == -9
    assert home.path.read_bytes() == before
    assert len(names(home)) == 2
    home.store(contents, UNWATCHED)
    assert os.listdir(home.path.parent) == ["work.cmrproj"]  # noqa: PTH208


def test_a_full_disk(home):
    before = home.path.read_bytes()
    said = resave(home, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))").stderr
    assert "InputError: Nothing could be saved" in said
    assert (home.path.read_bytes(), names(home)) == (before, ["work.cmrproj"])


def test_a_drive_that_vanishes(home, contents):
    before, drive = home.path.read_bytes(), home.path.parent

    def unplug(fraction, _):
        if fraction > 0.5 and drive.exists():
            drive.rename(drive.with_name("gone"))

    with pytest.raises(InputError, match="Nothing could be saved"):
        home.store(contents, Progress(unplug))
    drive.with_name("gone").rename(drive)
    assert home.path.read_bytes() == before


def test_a_network_drive_that_fails_only_when_flushed(home, contents, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "lost")

    before = home.path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="Input/output error"):
        home.store(contents, UNWATCHED)
    assert (home.path.read_bytes(), names(home)) == (before, ["work.cmrproj"])


def test_two_people_cannot_overwrite_each_other(home, contents):
    mine, theirs = (open_project(home.path, None, UNWATCHED).home for _ in range(2))
    theirs.store(replace(contents, audit=()), UNWATCHED)
    with pytest.raises(SavedByAnother):
        mine.store(contents, UNWATCHED)
    assert open_project(home.path, None, UNWATCHED).contents.audit == ()


def test_an_autosave_is_encrypted_offered_back_and_removed_by_a_save(contents, tmp_path):
    home = Home(tmp_path / "work.cmrproj", Key.of("a long passphrase"))
    home = home.store(replace(contents, audit=()), UNWATCHED)
    home.autosave(contents, UNWATCHED)
    assert b"EMIS" not in home.autosave_path.read_bytes()
    opened = open_project(home.path, "a long passphrase", UNWATCHED)
    assert opened.autosaved
    recovered = recover(opened.home, UNWATCHED)
    assert recovered.contents.audit == contents.audit
    recovered.home.store(recovered.contents, UNWATCHED)
    assert names(home) == ["work.cmrproj"]


def test_recovered_work_cannot_overwrite_a_later_save(home, contents, monkeypatch):
    home.autosave(contents, UNWATCHED)
    with monkeypatch.context() as other_user:
        other_user.setenv("LOGNAME", "another")
        home.store(contents, UNWATCHED)
    recovered = recover(open_project(home.path, None, UNWATCHED).home, UNWATCHED)
    with pytest.raises(SavedByAnother):
        recovered.home.store(contents, UNWATCHED)
