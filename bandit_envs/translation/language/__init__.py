"""Translates Python's statements and expressions, working out each one's type as it goes."""
