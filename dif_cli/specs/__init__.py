"""YAML and flags to typed, checked settings."""
