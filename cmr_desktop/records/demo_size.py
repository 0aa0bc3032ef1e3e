"""Apart from the demo itself, since the window shows these before any library has loaded."""

DEMO_ROWS = 11_000
MAX_DEMO_ROWS = 10_000_000
