"""The deep-autoencoder cluster map, with its entropy and Episode-type tables."""
