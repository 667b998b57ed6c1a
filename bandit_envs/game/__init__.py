"""A game's description, a batch of its runs, and their observations."""
