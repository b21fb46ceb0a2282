"""Counts to numbers, one method a file."""
