"""The cached steps behind Kaldi's script names."""
