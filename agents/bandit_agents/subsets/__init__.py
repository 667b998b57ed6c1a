"""Agents that play several arms at once."""
