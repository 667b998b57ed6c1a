"""Agents that play a point of a convex set."""
