"""Looks inside Python code: whose it is, what it names and what it holds."""
