"""HMM topology, transition probabilities and state tying."""
