"""Audio file input and output, resampling, and simulated telephone channels."""
