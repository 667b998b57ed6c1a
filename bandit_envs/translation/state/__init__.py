"""A run's Python objects: their types, and how they get into compiled code and out again."""
