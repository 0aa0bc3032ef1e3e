"""The window. No other package knows Qt."""
