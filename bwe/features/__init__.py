"""Acoustic features: MFCCs, pitch, CMVN, deltas, and Kaldi feature archives."""
