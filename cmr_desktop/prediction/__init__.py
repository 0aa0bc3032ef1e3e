"""Comparing prediction models built on autoencoder features with LASSO and trees."""
