"""Adversaries that replay a user's data."""
