"""What a report says about each analysis. Every number in it has been through control."""
