"""What every game is made of: actions, domains and losses."""
