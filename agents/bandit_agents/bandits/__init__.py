"""Agents that see the loss of one arm."""
