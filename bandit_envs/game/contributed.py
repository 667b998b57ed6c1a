"""Checks on the stages of an adversary or a feedback model from outside the package."""

import functools
from typing import Any

from bandit_envs.adversaries.base import Adversary, AdversaryStages
from bandit_envs.core import Losses, PlayerView
from bandit_envs.engine import Check, Stage, kernel
from bandit_envs.game.spec import GameSpec
from bandit_envs.inspection.origins import OUR_PACKAGES, package_of
from bandit_envs.rules import Rules


def listed(stages: Any, maker: object) -> list[Stage]:
    if not isinstance(stages, list) or not all(isinstance(stage, Stage) for stage in stages):
        raise TypeError(f"{type(maker).__name__}.stages must return a list of Stages.")
    return stages


def is_contributed(adversary: Adversary) -> bool:
    return package_of(adversary.stages.__module__) not in OUR_PACKAGES


def guards(spec: GameSpec, stages: AdversaryStages, dealt: Losses, view: PlayerView) -> list[Stage]:
    """Hold an adversary to what it declares. The package's own are held to it by the tests."""
    adversary = spec.adversary
    if not is_contributed(adversary):
        return []
    name = type(adversary).__name__
    if stages.watch and not adversary.adaptive:
        raise ValueError(f"{name} watches the player, so it must declare adaptive = True.")
    if any(argument is view.action for stage in stages.deal for argument in stage.arguments):
        raise ValueError(f"{name} would see the action before it deals. Read that in `watch`.")
    explain = functools.partial(losses_outside, name, spec.rules)
    given = dealt, view, int(spec.rules.convex), *spec.rules.allowed_losses
    return [Check(test_losses, explain, *given)]


@kernel
def test_losses(
    t: int, dealt: Losses, view: PlayerView, convex: int, low: float, high: float
) -> None:
    n_arms, runs = dealt.values.shape
    for arm in range(1 if convex else n_arms):
        for run in range(runs):
            loss = view.loss[run] if convex else dealt.values[arm, run]
            if not low <= loss <= high:
                raise ValueError


def losses_outside(
    name: str, rules: Rules, t: int, dealt: Losses, view: PlayerView, *_: Any
) -> ValueError:
    losses = view.loss if rules.convex else dealt.values
    return ValueError(
        f"loss_bounds is {rules.loss_bounds}, but in round {t} {name} dealt losses from "
        f"{losses.min():g} to {losses.max():g}. Return the true bounds from its `declare`."
    )
