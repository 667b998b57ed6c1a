"""Gymnasium wrappers: regret, and summaries of the episode."""
