"""Bandwidth extenders, from 8 kHz telephone speech to 16 kHz.

`methods` trains, loads and runs them, `base` defines their interface, and `options` registers the built-in ones.
"""
