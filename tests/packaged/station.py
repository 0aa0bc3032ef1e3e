"""A locked-down computer: an ordinary user, a read-only program folder, and a screen to watch."""

import mmap
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

from PIL import Image
from release import BUILD, DIST, wine

USER = "Siân Ó Néill"
USER_ID = 61000 + os.getpid() % 4000  # so that two trials do not search each other's files
_SIZE = (1400, 800)
_TABS_BYTES = 4 * _SIZE[0] * 120
_FRAME_BYTES = 4 * _SIZE[0] * _SIZE[1]


class Screen:
    def __init__(self, name, pixels):
        self.name, self._pixels = name, pixels

    def shows(self, colour):
        """Whether something as wide as a button has this colour, below the tabs."""
        at = self._pixels.find(blue_first := bytes.fromhex(colour[1:])[::-1], _TABS_BYTES)
        while at >= 0 and self._pixels[at : at + 240].count(blue_first) < 60:
            at = self._pixels.find(blue_first, at + 4)
        return at >= 0

    def save(self, path):
        Image.frombytes("RGB", _SIZE, self._pixels[-_FRAME_BYTES:], "raw", "BGRX").save(path)

    def do(self, *command):
        words = ["timeout", "20", "xdotool", *map(str, command)]
        return subprocess.run(words, env={"DISPLAY": self.name}, capture_output=True).stdout


@contextmanager
def screen(folder):
    size = f"{_SIZE[0]}x{_SIZE[1]}x24"
    start = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", size, "-fbdir", folder]
    with subprocess.Popen(start, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            name = f":{int(server.stdout.readline())}"
            with (folder / "Xvfb_screen0").open("rb") as file:
                yield Screen(name, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        finally:
            server.terminate()


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.01)


class Station:
    def __init__(self, system, folder, screen):
        self.system, self.screen, self.is_windows = system, screen, system == "windows"
        self.home, self.chosen = folder / system / USER, folder / "Secure área"
        self.programs = folder / system / "Program Files" / "cmr-desktop"
        self.home.mkdir(parents=True)
        self.environment = {"PATH": os.defpath, "HOME": str(self.home), "USER": USER}
        self.environment |= {"DISPLAY": screen.name, "LANG": "C.UTF-8"}
        self.environment |= {k: v for k, v in os.environ.items() if k.startswith("OPENBLAS")}
        self.settings = self.home / ".config" / "CMR Desktop"
        if self.is_windows:
            self.environment |= wine.settings(self.home / "wine")
            wine.make_prefix(self.environment)
            # Debian's Wine notes its server's folder here, and that one is root's.
            (self.home / "wine" / "wineserver").unlink(missing_ok=True)
            self.drive = self.home / "wine" / "drive_c"
            self.settings = self.drive / "users" / USER / "AppData" / "Local" / "CMR Desktop"
        subprocess.run(["chown", "-hR", str(USER_ID), self.home], check=True)
        archive = self.released(".zip" if self.is_windows else ".tar.gz")
        shutil.unpack_archive(archive, self.programs.parent)
        trial = BUILD / system / "cmr-desktop" / self.program("cmr-trial").name
        shutil.copy(trial, self.programs)

    def released(self, ending):
        (file,) = (DIST / self.system).glob(f"*{ending}")
        return file

    def program(self, name):
        return self.programs / (name + ".exe" * self.is_windows)

    def spelt(self, path):
        return f"Z:{path}".replace("/", "\\") if self.is_windows else str(path)

    def start(self, *command, **settings):
        return subprocess.Popen(
            [*["wine"] * self.is_windows, *command],
            env=self.environment | settings,
            cwd=self.chosen,
            user=USER_ID,
            group=USER_ID,
            extra_groups=[],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, *command, **settings):
        process = self.start(*command, **settings)
        try:
            said = process.communicate(timeout=900)[0].decode(errors="replace")
        finally:
            process.kill()
        assert process.returncode == 0, f"{command} exited {process.returncode}:\n{said}"
        return said
