"""Frames of a game, as pictures and as text."""
