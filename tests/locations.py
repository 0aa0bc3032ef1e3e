import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = Path(os.environ.get("CMR_SHARED_DATA", ROOT.parent / "shared" / "data"))
