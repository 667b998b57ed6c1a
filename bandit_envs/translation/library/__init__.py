"""Python's, NumPy's and SciPy's functions, written again in the Python that `jit` translates.

Nothing here runs as Python. Tests of type, such as `a.ndim == 1` or `axis is None`, are settled
during translation, and only the branch that is taken needs to make sense.
"""

from bandit_envs.translation.library import (
    arrays,
    containers,
    drawing,
    indexing,
    linear,
    numbers,
    reductions,
    sequences,
)
