"""Gymnasium games for adversarial online learning. Importing this package registers their ids."""

from typing import TYPE_CHECKING

import gymnasium

from bandit_envs.lazy import lazy_exports
from bandit_envs.rules import IDS

if TYPE_CHECKING:
    from bandit_envs.adversaries.custom import Custom as Custom
    from bandit_envs.data.portfolio import Portfolio as Portfolio
    from bandit_envs.data.prediction import Forecasts as Forecasts
    from bandit_envs.data.prediction import Supervised as Supervised
    from bandit_envs.data.table import Table as Table
    from bandit_envs.domains import Ball as Ball
    from bandit_envs.domains import Box as Box
    from bandit_envs.domains import Simplex as Simplex
    from bandit_envs.history import ArmStatistics as ArmStatistics
    from bandit_envs.history import PointStatistics as PointStatistics
    from bandit_envs.history import VectorArmStatistics as VectorArmStatistics
    from bandit_envs.history import VectorPointStatistics as VectorPointStatistics
    from bandit_envs.regret.wrappers import RegretWrapper as RegretWrapper
    from bandit_envs.regret.wrappers import VectorRegretWrapper as VectorRegretWrapper
    from bandit_envs.rules import Rules as Rules
else:
    __getattr__, __all__ = lazy_exports(
        __name__,
        {
            "adversaries.custom": ["Custom"],
            "data.portfolio": ["Portfolio"],
            "data.prediction": ["Forecasts", "Supervised"],
            "data.table": ["Table"],
            "domains": ["Ball", "Box", "Simplex"],
            "history": [
                "ArmStatistics",
                "PointStatistics",
                "VectorArmStatistics",
                "VectorPointStatistics",
            ],
            "regret.wrappers": ["RegretWrapper", "VectorRegretWrapper"],
            "rules": ["Rules"],
        },
    )

for _id in IDS:
    _name = _id.removesuffix("-v0")
    gymnasium.register(
        _id,
        entry_point=f"bandit_envs.envs:{_name}",
        vector_entry_point=f"bandit_envs.vector:Vector{_name}",
    )
