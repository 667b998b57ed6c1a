"""Comparators that have no closed form, and their solver."""
