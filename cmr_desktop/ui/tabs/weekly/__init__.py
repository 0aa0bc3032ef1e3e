"""The Weekly update tab."""
