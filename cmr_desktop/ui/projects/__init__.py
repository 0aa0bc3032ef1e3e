"""New, Open, Save and the rest of the File menu."""
