"""Plays agents on games: in batches, on workers, and into a folder."""
