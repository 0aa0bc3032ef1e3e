"""Disclosure control: nothing reaches a report, a copy or a saved figure but through here."""
