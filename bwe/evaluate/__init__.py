"""Word error rates, significance tests and speech quality, as numbers."""
