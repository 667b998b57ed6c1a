"""Regret: what a player paid, minus what a comparator would have paid."""
