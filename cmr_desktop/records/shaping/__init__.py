"""What the user does to the table: joins, grouping, derived columns and filters."""
