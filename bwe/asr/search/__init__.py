"""The Viterbi search and forced alignment, for any acoustic model."""
