"""Building the packaged programs and what is released with them."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD, DIST = ROOT / "build", ROOT / "dist"
LOCK = ROOT / "packaging" / "requirements-build.lock"
PRODUCT = "CMR Desktop"
VERSION = re.findall(r'"([\d.]+)"', (ROOT / "cmr_desktop" / "__init__.py").read_text("utf-8"))[0]
