"""Agents that play many runs in one call."""
