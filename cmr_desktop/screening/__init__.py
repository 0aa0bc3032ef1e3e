"""Asthma screening by low-rank decomposition of a term-by-encounter matrix."""
