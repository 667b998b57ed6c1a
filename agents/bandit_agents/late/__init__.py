"""Feedback that comes late: from a game with a delay, or for a decision."""
