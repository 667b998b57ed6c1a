"""The code that a translation is made of, as Numba gets it."""
