"""Saves a reference agent, and opens it again."""
