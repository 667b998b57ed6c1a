"""A user's agent under `@jit`."""
