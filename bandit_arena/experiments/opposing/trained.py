"""`as_adversary`: a model that was trained in `AdversaryEnv`, back in the adversary's seat."""

import functools
import os
from typing import Any

from bandit_arena.experiments.opposing import outlook
from bandit_arena.runner.players.models.loading import load_model
from bandit_arena.runner.players.models.predictor import MODEL_RUNS, Predictor
from bandit_arena.runner.players.models.trained import Trained
from bandit_envs import checks
from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.adversaries.opponent import opponent_in
from bandit_envs.arrays import Keys
from bandit_envs.core import Action, Losses, LossFamily
from bandit_envs.engine import PythonStage, Stream, stream
from bandit_envs.isolation.isolated import TURN
from bandit_envs.isolation.snapshot import Snapshot
from bandit_envs.isolation.turns import Turns
from bandit_envs.rules import Rules


def as_adversary(
    model: Any,
    *,
    deterministic: bool = False,
    normalize: Any = None,
    loss_bounds: tuple[float, float] = (0.0, 1.0),
) -> Adversary:
    """An adaptive adversary for `gym.make`, `Mixture` and `compare`, from a copy of `model`.

    Args:
        model: An SB3 model or its file; or a PyTorch module or a function, from a batch of
            `AdversaryEnv`'s observations to a batch of its actions.
        deterministic: Whether to take the likeliest action, and not draw from the run's stream.
        normalize: The `VecNormalize` that it was trained under, or its file, as in `Trained`.
        loss_bounds: On arms, the losses that the actions 0 and 1 stand for.
    """
    if isinstance(model, Trained):
        raise TypeError("as_adversary takes the model itself, with its options beside it.")
    checks.flag("deterministic", deterministic)
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model))
    trained = Trained(model, deterministic=deterministic, normalize=normalize).frozen()
    return TrainedAdversary(trained, checks.interval("loss_bounds", loss_bounds))


class TrainedAdversary(Adversary):
    convex = True
    in_any_units = True

    def __init__(self, trained: Trained, loss_bounds: tuple[float, float]) -> None:
        self.trained = trained
        self.loss_bounds = loss_bounds
        self.snapshot = Snapshot([trained], trained.unchanging())

    def __deepcopy__(self, memo: Any) -> TrainedAdversary:
        return self  # nothing changes it, and Gymnasium copies an env's keywords often

    @property
    def adaptive(self) -> bool:
        return True

    @property
    def size(self) -> int | None:
        shape = getattr(getattr(self.trained.model, "action_space", None), "shape", None)
        return shape[0] if shape else None

    def declare(self, rules: Rules) -> dict[str, Any]:
        spaces = outlook.observation_space(rules), outlook.action_space(rules)
        for name, space in zip(("observation_space", "action_space"), spaces, strict=True):
            own = getattr(self.trained.model, name, space)
            if own.shape != space.shape:
                raise ValueError(
                    f"{self.trained} has the {name} {own}, and an AdversaryEnv of this game has "
                    f"{space}. Train it there, with no wrapper. If it is a player's model, put it "
                    "among the agents."
                )
        return opponent_in(rules, self.loss_bounds).declare(rules)

    def family(self, rules: Rules) -> LossFamily | None:
        return opponent_in(rules, self.loss_bounds).family(rules)

    def batch_rows(self, rules: Rules) -> int:
        return MODEL_RUNS

    def stages(self, rules: Rules, keys: Keys, dealt: Losses, action: Action) -> AdversaryStages:
        dealer = Dealer(self, rules, keys, dealt)
        stages = dealer.opponent.stages(rules, keys, dealt, action)
        watch = dealer.seen.watching(rules, dealt, action)
        return stages._replace(deal=[PythonStage(dealer.deal), *stages.deal], watch=[watch])

    def identity(self) -> Any:
        return self.trained.identity(), self.loss_bounds

    def to_dict(self) -> dict[str, Any]:
        raise ValueError(f"The adversary {self} is a model, which has no JSON form.")

    def __str__(self) -> str:
        return f"trained {self.trained}"


class Dealer:
    """The model at work on one batch of runs."""

    def __init__(
        self, adversary: TrainedAdversary, rules: Rules, keys: Keys, dealt: Losses
    ) -> None:
        self.rules = rules
        self.dealt = dealt
        self.opponent = opponent_in(rules, adversary.loss_bounds)
        self.seen = outlook.Outlook.of(rules, len(keys))
        key = int(stream(keys, Stream.ADVERSARYS_GENERATORS).sum())
        own = adversary.snapshot.copy(key)
        self.turns = Turns([own], [key])
        self.predictor = Predictor(own.roots[0], 0, stream(keys, Stream.OPPONENT))

    def deal(self, t: int) -> None:
        predict = functools.partial(self.predictor.predict, t, self.seen.observations)
        with TURN, self.predictor.installed():
            ((actions, _),) = self.turns.take(t, [predict])
        actions = outlook.checked_actions(actions, self.dealt.values.T.shape)
        self.dealt.values[:] = self.opponent.rows_from(actions, self.rules).T
