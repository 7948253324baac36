"""Extenders that predict the wideband waveform from sparse codes."""
