"""The steps that the agents share: draw, estimate, reweigh and descend."""

from bandit_agents.steps.descent import (
    Iterate,
    along_domain,
    check_reach,
    descend,
    draw_direction,
    memory_rate,
    offset,
    shape_of,
)
from bandit_agents.steps.drawing import (
    NEVER,
    Distribution,
    ImportanceWeighted,
    add_up,
    draw_arm,
    drawing_from,
    mix,
    over_probability,
    probability,
    probability_at_draw,
    publish,
)
from bandit_agents.steps.feedback import add_revealed, is_late, n_runs, pulled, scaled_loss
from bandit_agents.steps.mixing import (
    Mixer,
    has_width,
    mixing_bound,
    width,
    without_level,
)
from bandit_agents.steps.polynomial import Polynomial, add_regrets, measure_regrets, weigh_regrets
from bandit_agents.steps.scores import (
    Averages,
    Scores,
    count_pull,
    deterministic,
    lower_confidence_bounds,
    pick_least,
)
from bandit_agents.steps.sharing import Sharing
from bandit_agents.steps.tuning import Rated, RateTuned, scaled
from bandit_agents.steps.weights import (
    Estimating,
    Weights,
    explore_uniformly,
    reweigh,
    reweigh_pulled,
)
