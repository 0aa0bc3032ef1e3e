"""Install, upgrade and remove with each installer, under Wine."""

import hashlib
import shutil

from tests.packaged.station import USER, wait_until

_OPEN = r"Software\Classes\CMRDesktop.Project\shell\open\command"


def try_installers(station):
    setup, msi = (
        shutil.copy(station.released(ending), station.programs.parent)
        for ending in ("-setup.exe", ".msi")
    )
    own = station.drive / "users" / USER / "AppData/Local/Programs/CMR Desktop"
    _try(station, own, "HKCU", [setup, "/S"], [own / "uninstall.exe", "/S"])
    print("The per-user installer installed, installed again, and removed itself")
    install, remove = (["msiexec", verb, station.spelt(msi), "/qn"] for verb in ("/i", "/x"))
    _try(station, station.drive / "Program Files/CMR Desktop", "HKLM", install, remove)
    print("The MSI installed, installed again, and removed itself")


def _try(station, folder, hive, install, remove):
    # Wine puts even an all-users shortcut in the user's own menu.
    menu = station.drive / "users" / USER / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs"

    def opener():
        return station.start("reg", "query", rf"{hive}\{_OPEN}").communicate()[0]

    station.run(*install)
    project = folder / "_internal" / "saved here by mistake.cmrproj"
    project.write_text("records")
    station.run(*install)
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
