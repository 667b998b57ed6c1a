"""`check_agent`, and its test of how regret grows."""
