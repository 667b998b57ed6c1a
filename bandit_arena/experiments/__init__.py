"""The questions that the arena answers."""
