"""Trained models: those of Stable-Baselines3, PyTorch modules and plain functions."""
