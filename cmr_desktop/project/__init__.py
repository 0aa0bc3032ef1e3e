"""The open work as one value, with its undo history and audit trail."""
