"""From a file to its cells, as text. Nothing here knows what a cell means."""
