"""`@jit`: rewrites a user's plain Python as code that Numba compiles, and that means the same."""
