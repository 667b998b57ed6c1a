"""Adversaries that replay a user's data, and the reading of that data."""
