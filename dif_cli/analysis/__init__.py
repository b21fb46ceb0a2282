"""Comparisons, purification, and the commands that start from a response file."""
