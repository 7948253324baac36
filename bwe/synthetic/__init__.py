"""A formant synthesiser, for the demo corpus and for test speech with known parameters."""
