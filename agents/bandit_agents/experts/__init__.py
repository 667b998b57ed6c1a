"""Agents that see every expert's loss."""
