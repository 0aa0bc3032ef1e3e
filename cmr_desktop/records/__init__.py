"""Reading extracts, and what their columns mean."""
