"""Gymnasium games for adversarial online learning. Importing this package registers their ids."""

from typing import TYPE_CHECKING

from bandit_envs import registry as registry
from bandit_envs.lazy import lazy_exports

if TYPE_CHECKING:
    from bandit_envs.adversaries.mixture import Mixture as Mixture
    from bandit_envs.adversaries.recorded.advice import Advice as Advice
    from bandit_envs.adversaries.recorded.portfolio import Portfolio as Portfolio
    from bandit_envs.adversaries.recorded.prediction import Forecasts as Forecasts
    from bandit_envs.adversaries.recorded.prediction import Supervised as Supervised
    from bandit_envs.adversaries.recorded.table import Table as Table
    from bandit_envs.adversaries.users.batch import BatchAdversary as BatchAdversary
    from bandit_envs.adversaries.users.custom import Custom as Custom
    from bandit_envs.core.domains import Ball as Ball
    from bandit_envs.core.domains import Box as Box
    from bandit_envs.core.domains import Simplex as Simplex
    from bandit_envs.repeated.matrices import MatrixGame as MatrixGame
    from bandit_envs.rules import Rules as Rules
    from bandit_envs.translation.errors import JitError as JitError
    from bandit_envs.translation.marking import jit as jit
    from bandit_envs.wrappers.probabilities import ProbabilityActions as ProbabilityActions
    from bandit_envs.wrappers.probabilities import (
        VectorProbabilityActions as VectorProbabilityActions,
    )
    from bandit_envs.wrappers.regret import RegretWrapper as RegretWrapper
    from bandit_envs.wrappers.regret import VectorRegretWrapper as VectorRegretWrapper
    from bandit_envs.wrappers.statistics import ArmStatistics as ArmStatistics
    from bandit_envs.wrappers.statistics import PointStatistics as PointStatistics
    from bandit_envs.wrappers.statistics import VectorArmStatistics as VectorArmStatistics
    from bandit_envs.wrappers.statistics import VectorPointStatistics as VectorPointStatistics
else:
    __getattr__, __all__ = lazy_exports(
        __name__,
        {
            "adversaries.users.batch": ["BatchAdversary"],
            "adversaries.users.custom": ["Custom"],
            "adversaries.mixture": ["Mixture"],
            "adversaries.recorded.advice": ["Advice"],
            "adversaries.recorded.portfolio": ["Portfolio"],
            "adversaries.recorded.prediction": ["Forecasts", "Supervised"],
            "adversaries.recorded.table": ["Table"],
            "core.domains": ["Ball", "Box", "Simplex"],
            "wrappers.statistics": [
                "ArmStatistics",
                "PointStatistics",
                "VectorArmStatistics",
                "VectorPointStatistics",
            ],
            "wrappers.regret": ["RegretWrapper", "VectorRegretWrapper"],
            "wrappers.probabilities": ["ProbabilityActions", "VectorProbabilityActions"],
            "repeated.matrices": ["MatrixGame"],
            "rules": ["Rules"],
            "translation.errors": ["JitError"],
            "translation.marking": ["jit"],
        },
    )
