"""Install, upgrade and remove with each installer, under Wine."""

import hashlib
import shutil

from release import BUILD, installers
from release.build import files_in

from tests.packaged.station import USER, wait_until

_OPEN = r"Software\Classes\CMRDesktop.Project\shell\open\command"
_DROPPED = "_internal/dropped since.dll"


def try_installers(station):
    shelf = station.programs.parent
    old_setup, old_msi = _earlier_release(shelf)
    setup, msi = (shutil.copy(station.released(end), shelf) for end in ("-setup.exe", ".msi"))
    own = station.drive / "users" / USER / "AppData/Local/Programs/CMR Desktop"
    station.run(old_setup, "/S")
    misplaced = station.start(setup, "/S", r"/D=Z:\usr\unwritable")
    misplaced.communicate()
    assert misplaced.returncode and (own / _DROPPED).exists()
    _try(station, own, "HKCU", [old_setup, "/S"], [setup, "/S"], [own / "uninstall.exe", "/S"])
    print("The per-user installer upgraded an earlier version, installed again, and removed itself")
    steps = (("/i", old_msi), ("/i", msi), ("/x", msi))
    commands = (["msiexec", verb, station.spelt(file), "/qn"] for verb, file in steps)
    _try(station, station.drive / "Program Files/CMR Desktop", "HKLM", *commands)
    print("The MSI upgraded an earlier version, installed again, and removed itself")


def _earlier_release(shelf):
    """Installers of a lower version, with files that have since changed and one that has gone."""
    folder, work = shelf / "earlier", shelf / "work"
    for name in ("cmr-desktop.exe", "cmr-batch.exe", _DROPPED):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("earlier")
    work.mkdir()
    shutil.copy(BUILD / "windows" / "cmr-desktop" / "application.ico", work)
    return installers.make(folder, files_in(folder), shelf / "earlier", work, None, "0.0.1")


def _try(station, folder, hive, install_earlier, install, remove):
    # Wine puts even an all-users shortcut in the user's own menu.
    menu = station.drive / "users" / USER / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"

    def opener():
        return station.start("reg", "query", rf"{hive}\{_OPEN}").communicate()[0]

    station.run(*install_earlier)
    assert (folder / _DROPPED).exists()
    project = folder / "_internal" / "saved here by mistake.cmrproj"
    project.write_text("records")
    for _ in range(2):
        station.run(*install)
        assert not (folder / _DROPPED).exists()
        for line in (station.programs / "SHA256SUMS.txt").read_text("utf-8").splitlines():
            digest, name = line.split("  ", 1)
            assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest, name
    assert (menu / "CMR Desktop.lnk").exists()
    assert rb'CMR Desktop\cmr-desktop.exe" "%1"' in opener()
    station.run(folder / "cmr-batch.exe", "--version")

    station.run(*remove)
    wait_until(lambda: b"cmr-desktop" not in opener())
    assert [file for file in folder.rglob("*") if file.is_file()] == [project]
    assert not (menu / "CMR Desktop.lnk").exists()
