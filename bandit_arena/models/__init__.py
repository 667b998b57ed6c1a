"""Trained models, such as Stable-Baselines3's, as entries in the arena."""
