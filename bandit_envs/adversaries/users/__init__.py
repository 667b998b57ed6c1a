"""A user's own adversary: a function, an object, a batch of runs, or compiled by `@jit`."""
