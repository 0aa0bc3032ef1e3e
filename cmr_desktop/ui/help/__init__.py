"""The Help menu: the manual, the check of this computer, and diagnostics."""
