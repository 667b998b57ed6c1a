"""The spectator's record of the latest rounds, from which frames are drawn on demand."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandit_envs.adversaries.functions import value_and_gradient
from bandit_envs.arrays import Floats, filled, zeros
from bandit_envs.core import Losses, PlayerView, evaluate
from bandit_envs.engine import Stage, kernel, standalone
from bandit_envs.game.batch import GameBatch
from bandit_envs.regret.hindsight import Comparator
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.regret.ledger import Ledger
from bandit_envs.text import inert

WINDOW = 100  # rounds
MAX_ROWS = 100  # arms or coordinates


class RecentRounds(NamedTuple):
    """Ring buffers. Round t is kept at t % WINDOW."""

    rows: Floats  # (WINDOW, rows, runs): each arm's loss, or the coordinates of the point played
    pulled: Floats  # the same shape: 1 for an arm that was played


@kernel
def record(t: int, convex: int, dealt: Losses, view: PlayerView, recent: RecentRounds) -> None:
    points = view.action.points
    source = points[0] if convex else dealt.values
    for i in range(recent.rows.shape[1]):
        for run in range(recent.rows.shape[2]):
            recent.rows[t % WINDOW, i, run] = source[i, run]
            is_pulled = points[0, i, run] if len(points) else i == view.action.arm[run]
            recent.pulled[t % WINDOW, i, run] = is_pulled


class Recorder:
    def __init__(self, game: GameBatch) -> None:
        n_rows = min(game.spec.rules.size, MAX_ROWS)
        self.recent = RecentRounds(
            zeros(WINDOW, n_rows, game.runs), zeros(WINDOW, n_rows, game.runs)
        )
        self.ledger = Ledger(game, RegretKind())
        self.stages = [
            Stage(record, int(game.spec.rules.convex), game.dealt, game.view, self.recent),
            *self.ledger.stages,
        ]

    def moment(self, rounds: int, run: int) -> Moment:
        kept = np.arange(max(0, rounds - WINDOW), rounds) % WINDOW
        game = self.ledger.game
        (comparator,) = self.ledger.comparators(rounds, [run])
        regret = self.ledger.regret(rounds)[run]
        rows = self.recent.rows[kept, :, run]
        pulled = self.recent.pulled[kept, :, run]
        return Moment(game, run, rounds, rows, pulled, comparator, regret)


@dataclass(frozen=True)
class Moment:
    """One run after `rounds` rounds, hidden losses included. Its arrays end with the latest."""

    game: GameBatch
    run: int
    rounds: int
    rows: Floats
    pulled: Floats
    comparator: Comparator
    regret: float

    def title(self) -> str:
        horizon = self.game.spec.rules.horizon
        return f"Round {self.rounds} of {horizon}, realised regret {self.regret:.4g}"

    def losses_at(self, points: Floats) -> Floats:
        """The latest convex loss at each row of `points`."""
        family = self.game.spec.family
        dealt = self.game.dealt
        n = len(points)
        if self.game.adversary.functions is not None:
            function = self.game.adversary.functions.history[self.run][self.rounds - 1]
            return np.array([value_and_gradient(function, w)[0] for w in points])
        row = Losses(*(filled(part[..., self.run, None], *part.shape[:-1], n) for part in dealt))
        values = zeros(n)
        standalone(evaluate)(family, row, points.T.copy(), values)
        return values

    def text(self) -> str:
        if self.rounds == 0:
            return self.title()
        spec = self.game.spec
        latest = self.rows[-1]
        cells = [f" {value:.3g} " for value in latest]
        more = " ..." if spec.rules.size > len(latest) else ""
        if spec.rules.convex:
            loss = self.game.view.loss[self.run]
            lines = [f"played:{''.join(cells)}{more}", f"loss: {loss:.4g}"]
        else:
            for arm in np.flatnonzero(self.pulled[-1]):
                cells[arm] = f"[{cells[arm].strip()}]"
            action = spec.actions.rows_of(self.game.view.action)[self.run]
            played = spec.actions.label(action, spec.labels)
            lines = [f"played: {played}", f"losses: {''.join(cells)}{more}"]
        if spec.rules.awake is not None:
            asleep = np.flatnonzero(~spec.rules.awake[self.rounds - 1])[:MAX_ROWS]
            names = ", ".join(spec.labels[k] for k in asleep) or "nobody"
            lines.append(f"asleep, and so left out: {names}")
        best = f"best in hindsight: {self.comparator.label}"
        return "\n".join(map(inert, [self.title(), *lines, best]))
