"""The Cluster map tab."""
