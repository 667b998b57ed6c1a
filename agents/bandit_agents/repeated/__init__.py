"""Agents for repeated games. All but `BestResponse` also play any game of experts."""
