"""What every game is made of: actions, domains and losses."""

from bandit_envs.core.actions import ActionSet, Arms, Points
from bandit_envs.core.domains import DOMAINS, Ball, Box, Domain, Simplex, make_domain
from bandit_envs.core.families import (
    ABSOLUTE,
    CONE,
    HINGE,
    LINEAR,
    LOG,
    LOGISTIC,
    QUADRATIC,
    SQUARE,
    LossFamily,
    evaluate,
    link,
    slope,
)
from bandit_envs.core.projections import (
    BALL,
    BOX,
    SCRATCH_ROWS,
    Geometry,
    draw_directions,
    linear_min,
    project,
)
from bandit_envs.core.subsets import Subsets
from bandit_envs.core.view import Action, Losses, PlayerView
