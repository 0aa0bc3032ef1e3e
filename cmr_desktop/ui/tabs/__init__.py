"""One package for each tab of the window."""
