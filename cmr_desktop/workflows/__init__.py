"""One plain function for each thing that a user does."""
