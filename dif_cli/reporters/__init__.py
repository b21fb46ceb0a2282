"""A `Report` to the terminal and to files. Nothing is computed here."""
