"""Matching criteria, and responses to counts."""
