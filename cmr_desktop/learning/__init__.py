"""Models and optimisers that the methods share."""
