"""Alignment of a long recording with a transcript that may match it only in part."""
