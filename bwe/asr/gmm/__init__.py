"""Gaussian mixtures: scoring, training and speaker adaptation."""
