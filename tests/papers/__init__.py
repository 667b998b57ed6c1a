"""Agents and adversaries from published papers, in the plain Python a researcher would write."""
