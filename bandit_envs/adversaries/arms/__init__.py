"""Adversaries for the games of arms."""
