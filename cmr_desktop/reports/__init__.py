"""Everything that leaves the program: copies and saved files."""
