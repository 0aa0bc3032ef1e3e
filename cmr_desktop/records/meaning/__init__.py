"""What the cells mean: types, roles, identifiers and findings."""
