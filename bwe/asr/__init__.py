"""The HMM speech recogniser."""
