"""The search for the adversary that hurts an agent most."""
