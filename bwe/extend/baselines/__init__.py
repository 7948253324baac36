"""Extenders without a trained model."""
