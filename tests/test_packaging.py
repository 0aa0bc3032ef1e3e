"""What a release would lack or wrongly hold, found without building one."""

import json
import os
import struct
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import numpy as np
import pytest
from release import ROOT, build, contents, notices, qt_source, signing

LIBRARIES = Path(sysconfig.get_path("platlib")).resolve()


def test_the_release_has_every_module_and_file_that_the_program_uses(tmp_path):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "packaging")]),
        "XDG_CONFIG_HOME": str(tmp_path),
    }
    rehearsal = [sys.executable, "-m", "tests.packaged.rehearsal"]
    used = json.loads(subprocess.check_output(rehearsal, env=environment, timeout=300))
    assert used["qt"] and all(map(contents.is_wanted_binary, used["qt"]))
    read = {Path(name).resolve() for name in used["data"]}
    ours = {file for file in read if LIBRARIES in file.parents or ROOT in file.parents}
    shipped = set(contents.data_files(LIBRARIES).values())
    assert {"codes.txt", "default.docx", "style.qss"} <= {file.name for file in ours}
    # Libraries open these only to list what is installed.
    listed = ("*.dist-info/entry_points.txt", "mpl-data/fonts/*/*")
    assert not [file for file in ours - shipped if not any(map(file.match, listed))]


def test_files_under_the_gpl_stay_out():
    assert not [name for name in contents.data_files(LIBRARIES) if "DarkGarden" in name]
    for name in ("Qt6VirtualKeyboard.dll", "Qt/lib/libQt6QuickTimeline.so.6", "Qt6Network.dll"):
        assert not contents.is_wanted_binary(f"site-packages/PySide6/{name}")
    assert contents.is_wanted_binary(r"Lib\site-packages\PySide6\opengl32sw.dll")
    assert notices.is_gpl("GPL-3.0-only") and notices.is_gpl("MIT AND GPL-2.0-or-later")
    assert not notices.is_gpl("LGPL-3.0-only OR GPL-2.0-only")


def test_the_bill_of_materials_follows_the_files_and_refuses_a_stranger(tmp_path):
    notices.write(notices.components_of([Path(np.__file__), ROOT / "README.md"]), tmp_path)
    (entry,) = json.loads((tmp_path / "sbom.cdx.json").read_text())["components"]
    assert entry["purl"] == f"pkg:pypi/numpy@{np.__version__}"
    assert "NumPy Developers" in (tmp_path / "THIRD-PARTY-LICENCES.txt").read_text("utf-8")
    with pytest.raises(SystemExit, match="no known package"):
        notices.components_of([ROOT.parent / "stray.dll"])


def test_a_signing_command_that_does_not_sign_stops_the_build(tmp_path):
    program = bytearray(512)
    struct.pack_into("<I", program, 0x3C, 128)
    (tmp_path / "a.pyd").write_bytes(program)
    with pytest.raises(SystemExit, match="unsigned"):
        signing.sign_all([sys.executable, "-c", "pass", "{file}"], tmp_path)


def test_sums_cover_every_file_but_themselves(tmp_path):
    (tmp_path / "in side").mkdir()
    (tmp_path / "in side" / "a").write_bytes(b"abc")
    for _ in range(2):
        build.write_sums(tmp_path, build.files_in(tmp_path))
    digest, name = (tmp_path / "SHA256SUMS.txt").read_text().split("  ")
    assert (digest[:8], name) == ("ba7816bf", "in side/a\n")


def test_a_release_carries_qts_source_and_notices_or_says_that_it_may_not_be_passed_on(tmp_path):
    (program := tmp_path / "dist" / "cmr-desktop").mkdir(parents=True)
    with pytest.raises(SystemExit, match="lacks qtbase-everywhere-src-6"):
        qt_source.archives_in(tmp_path)
    (notice := tmp_path / "notice").write_text("zlib's notice")
    for name in qt_source.archive_names():
        with tarfile.open(tmp_path / name, "w:xz") as archive:
            archive.add(notice, "qt/src/3rdparty/zlib/LICENSE")
            archive.add(notice, "qt/src/svg/XSVG_LICENSE.txt")
            archive.add(notice, "qt/src/corelib/text/qt_attribution.json")
            archive.add(notice, "qt/LICENSES/Unicode-3.0.txt")
            archive.add(notice, "qt/tests/auto/3rdparty/LICENSE")
    qt_source.add(qt_source.archives_in(tmp_path), program)
    assert (program / "THIRD-PARTY-LICENCES.txt").read_text().count("zlib's notice") == 4 * 3
    assert len(list((program.parent / "qt-source").iterdir())) == 3
    qt_source.add([], program)
    assert "--qt-source" in (program / "NOT-FOR-DISTRIBUTION.txt").read_text()
