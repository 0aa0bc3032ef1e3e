"""One folder holding both programs, on Windows or Linux. release/contents.py says what is in it."""

import os
import sys
import sysconfig
from pathlib import Path

sys.path.insert(0, SPECPATH)

from release import PRODUCT, ROOT, contents, notices

HERE, LIBRARIES = Path(SPECPATH), Path(sysconfig.get_path("platlib"))
PROGRAMS = {
    "cmr-desktop": PRODUCT,
    "cmr-batch": f"{PRODUCT} without a window",
    "cmr-trial": f"{PRODUCT} trial",
}

# Where a conda Python keeps the libraries that its own modules need.
os.environ["PATH"] += os.pathsep + str(Path(sys.base_prefix, "Library", "bin"))

analysis = Analysis(
    [str(HERE / "programs" / f"{name}.py") for name in PROGRAMS],
    pathex=[str(ROOT)],
    hiddenimports=list(contents.HIDDEN_MODULES),
    excludes=list(contents.EXCLUDED_MODULES),
    hookspath=[str(HERE / "hooks")],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
)
# Linux's own libraries stay behind: a copy of libstdc++ would break a newer system's OpenGL.
analysis.exclude_system_libraries()

files = [each for each in analysis.binaries if contents.is_wanted_binary(each[1])]
names = {name for name, _, _ in files}
files += [
    (name, source, kind)
    for name, source, kind in analysis.datas
    if name == "base_library.zip" or (kind == "SYMLINK" and source in names)
]
files += [(name, str(file), "DATA") for name, file in contents.data_files(LIBRARIES).items()]
start_up = [each for each in analysis.scripts if each[0] not in contents.UNWANTED_START_UP]
components = notices.components_of(
    Path(source)
    for _, source, kind in (*files, *analysis.pure, *start_up)
    if kind != "SYMLINK" and source != "-"
)
archive = PYZ(analysis.pure)


def program(name):
    details = {}
    if os.name == "nt":
        from release.windows_resources import version_details, write_icon

        details["icon"] = write_icon(Path(workpath, "application.ico"))
        details["version"] = version_details(name, PROGRAMS[name])
    return EXE(
        archive,
        [each for each in start_up if each[0] == name or each[0] not in PROGRAMS],
        [("X utf8", None, "OPTION")],
        name=name,
        exclude_binaries=True,
        console=name != "cmr-desktop",
        **details,
    )


program("cmr-trial")  # stays in the work folder
COLLECT(program("cmr-desktop"), program("cmr-batch"), files, name="cmr-desktop")
notices.write(components, Path(DISTPATH, "cmr-desktop"))
