"""Sparse coding and dictionary learning. Signals, atoms and codes are matrix rows throughout."""
