"""Lexicon and grammar transducers, and the search graphs compiled from them."""
