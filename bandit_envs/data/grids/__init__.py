"""Finds the table in a grid of cells, whether they came from a file or a DataFrame."""
