"""Data directories, lexicons and n-gram models."""
