"""Two players who meet again and again in a matrix game."""

from typing import TYPE_CHECKING

from bandit_envs.lazy import lazy_exports

if TYPE_CHECKING:
    from bandit_envs.repeated.parallel import MatrixGameEnv as MatrixGameEnv
else:
    __getattr__, __all__ = lazy_exports(__name__, {"parallel": ["MatrixGameEnv"]})
