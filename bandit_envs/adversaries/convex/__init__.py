"""Adversaries for the convex games."""
