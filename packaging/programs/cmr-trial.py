"""Run a script with the packaged program's own modules. For trials, and never released."""

import sys
from pathlib import Path

script = Path(sys.argv.pop(1))
exec(compile(script.read_text("utf-8"), script, "exec"))
