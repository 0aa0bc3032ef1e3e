"""Tables, errors, progress and resources, which every other package uses."""
