"""Extenders that predict the high band's spectral envelope."""
