"""A batch of runs played one round at a time from Python: the inside of every env."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_envs import checks
from bandit_envs.arrays import Floats, Ints, Keys, zeros
from bandit_envs.core.projections import SCRATCH_ROWS, Geometry, copy, project
from bandit_envs.core.view import PlayerView
from bandit_envs.engine import Program, Stage, kernel
from bandit_envs.game.batch import GameBatch
from bandit_envs.game.observations import ObservationLayout, Observations, observe
from bandit_envs.game.spec import GameSpec
from bandit_envs.rendering.recorder import Recorder


class Episode:
    """Put the actions in `game.seat`, call `advance`, and read `screen`."""

    def __init__(
        self, setup: GameSpec, keys: Keys, limit: int | None = None, recorded: bool = False
    ) -> None:
        rules, runs = setup.rules, len(keys)
        self.game = GameBatch(setup, keys)
        self.round, self.over = 0, False
        self.last_round = min(rules.known("horizon"), limit or math.inf)
        layout = ObservationLayout.of(rules)
        self.screen = Observations(zeros(runs, layout.clock + 1), layout, rules.known("horizon"))
        stages = [*self.game.stages, Stage(observe, self.game.view, self.screen)]
        self.projected = Projections(zeros(runs, dtype=np.int64))
        if rules.domain is not None:
            work = zeros(rules.size, runs), zeros(SCRATCH_ROWS, runs), zeros(runs, dtype=np.int64)
            gate = rules.domain.geometry, rules.domain.tolerance, self.game.view, self.projected
            stages.insert(0, Stage(admit, *gate, *work))
        self.recorder = Recorder(self.game) if recorded else None
        self.program = Program(stages + (self.recorder.stages if self.recorder else []))

    def attach(self, stages: list[Stage]) -> None:
        """Run `stages` at the end of every round. A ledger comes in this way."""
        self.program = Program([*self.program.stages, *stages])

    def checked(self, actions: Any, count: int) -> NDArray[Any]:
        """Return `count` actions, one in each row, or raise if any cannot be played."""
        setup, values = self.game.setup, np.asarray(actions)
        shape = (count, self.screen.layout.feedback) if setup.rules.convex else (count,)
        if values.shape != shape:
            raise ValueError(f"The actions must have shape {shape}, but have shape {values.shape}.")
        if setup.rules.convex:
            values = checks.finite("The actions", values)
            if setup.strict:
                refuse_outside(setup, values)
        elif values.dtype.kind not in "iu" or values.min() < 0 or values.max() >= setup.rules.size:
            for value in values.tolist():
                checks.arm(value, setup.rules.size)
        return values

    def submit(self, actions: NDArray[Any], runs: Any = slice(None)) -> None:
        """Put checked actions in the view."""
        view = self.game.view
        if len(view.points):
            view.points.reshape(-1, self.game.runs)[:, runs] = actions.T
        else:
            view.arm[runs] = actions

    def advance(self) -> None:
        """Play one round. The caller has checked the actions, and that the game is not over."""
        t = self.round
        self.program.run(t, t + 1)
        self.round, self.over = t + 1, t + 1 == self.last_round

    def render(self, mode: str, run: int) -> Any:
        if self.recorder is None:
            raise ValueError("Pass render_mode to gym.make: it cannot change during an episode.")
        moment = self.recorder.moment(self.round, run)
        if mode == "ansi":
            return moment.text()
        from bandit_envs.rendering.drawing import draw  # Matplotlib is slow to import

        return draw(moment)


def game_over(episode: Episode) -> RuntimeError:
    return RuntimeError(f"The game ended after round {episode.round}. Call reset() to play again.")


class Projections(NamedTuple):
    rounds: Ints  # how many, in which a run played outside the domain


@kernel
def admit(
    t: int,
    domain: Geometry,
    tolerance: float,
    view: PlayerView,
    projected: Projections,
    nearest: Floats,
    scratch: Floats,
    outside: Ints,
) -> None:
    """Replace each point by its projection, unless the two differ by float64 rounding alone."""
    n_points, dim, runs = view.points.shape
    for which in range(n_points):
        point = view.points[which]
        copy(point, nearest)
        project(domain, 0.0, nearest, scratch)
        for run in range(runs):
            squared = 0.0
            for i in range(dim):
                squared += (point[i, run] - nearest[i, run]) ** 2
            outside[run] |= math.sqrt(squared) > tolerance
            if math.sqrt(squared) > 1e-6 * tolerance:
                for i in range(dim):
                    point[i, run] = nearest[i, run]
    for run in range(runs):
        projected.rounds[run] += outside[run]
        outside[run] = 0


def refuse_outside(setup: GameSpec, actions: Floats) -> None:
    """Raise if any point of `actions`, flat along their last axis, is outside the domain."""
    domain = setup.rules.known("domain")
    points = actions.reshape(-1, domain.dim)
    distances = np.linalg.norm(domain.project(points) - points, axis=1)
    if distances.max(initial=0) > domain.tolerance:
        raise ValueError(
            f"The point {points[distances.argmax()]} lies {distances.max():.3g} outside the "
            f"{domain.name}. Play rules.domain.project(point), or use on_infeasible='project'."
        )
