"""The fixed suite of games, and `bench`, which plays it."""
