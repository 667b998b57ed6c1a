"""`bandit-arena demo`."""
