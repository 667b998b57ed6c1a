"""`self_play`: two agents in a matrix game."""
