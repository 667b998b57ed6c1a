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
    arms: Floats  # (WINDOW, runs)


@kernel
def record(t: int, dealt: Losses, view: PlayerView, recent: RecentRounds) -> None:
    source = view.action.points[0] if len(view.action.points) else dealt.values
    for i in range(recent.rows.shape[1]):
        for run in range(recent.rows.shape[2]):
            recent.rows[t % WINDOW, i, run] = source[i, run]
    for run in range(len(view.action.arm)):
        recent.arms[t % WINDOW, run] = view.action.arm[run]


class Recorder:
    def __init__(self, game: GameBatch) -> None:
        n_rows = min(game.spec.rules.size, MAX_ROWS)
        self.recent = RecentRounds(zeros(WINDOW, n_rows, game.runs), zeros(WINDOW, game.runs))
        self.ledger = Ledger(game, RegretKind())
        self.stages = [Stage(record, game.dealt, game.view, self.recent), *self.ledger.stages]

    def moment(self, rounds: int, run: int) -> "Moment":
        kept = np.arange(max(0, rounds - WINDOW), rounds) % WINDOW
        game = self.ledger.game
        (comparator,) = self.ledger.comparators(rounds, [run])
        regret = self.ledger.regret(rounds)[run]
        rows = self.recent.rows[kept, :, run]
        arms = self.recent.arms[kept, run]
        return Moment(game, run, rounds, rows, arms, comparator, regret)


@dataclass(frozen=True)
class Moment:
    """One run after `rounds` rounds, hidden losses included. Its arrays end with the latest."""

    game: GameBatch
    run: int
    rounds: int
    rows: Floats
    arms: Floats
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
            arm = int(self.arms[-1])
            if arm < len(cells):
                cells[arm] = f"[{cells[arm].strip()}]"
            lines = [f"played: {spec.labels[arm]}", f"losses: {''.join(cells)}{more}"]
        if spec.rules.awake is not None:
            asleep = np.flatnonzero(~spec.rules.awake[self.rounds - 1])[:MAX_ROWS]
            names = ", ".join(spec.labels[k] for k in asleep) or "nobody"
            lines.append(f"asleep, and so left out: {names}")
        best = f"best in hindsight: {self.comparator.label}"
        return "\n".join(map(inert, [self.title(), *lines, best]))
