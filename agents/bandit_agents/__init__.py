"""Reference agents for the games of `bandit_envs`, and the base class for your own."""

from bandit_agents.agent import Agent
from bandit_agents.bandits.epsilon_greedy import EpsilonGreedy
from bandit_agents.bandits.exp3 import EXP3
from bandit_agents.bandits.exp3_ix import EXP3IX
from bandit_agents.bandits.exp3_p import EXP3P
from bandit_agents.bandits.exp3_s import EXP3S
from bandit_agents.bandits.exp4 import EXP4
from bandit_agents.bandits.thompson import ThompsonSampling
from bandit_agents.bandits.tsallis_inf import TsallisINF
from bandit_agents.bandits.ucb1 import UCB1
from bandit_agents.batched.agent import BatchAgent
from bandit_agents.bound import Bound
from bandit_agents.convex.ada_grad import AdaGrad
from bandit_agents.convex.adaptive_bgd import AdaptiveBGD
from bandit_agents.convex.barrier import HazanLevy, SCRiBLe
from bandit_agents.convex.bgd import BGD
from bandit_agents.convex.newton import OnlineNewtonStep
from bandit_agents.convex.ogd import OGD
from bandit_agents.convex.two_point_bgd import TwoPointBGD
from bandit_agents.experts.ada_hedge import AdaHedge
from bandit_agents.experts.eg import EG
from bandit_agents.experts.fixed_share import FixedShare
from bandit_agents.experts.leader import FollowTheLeader
from bandit_agents.experts.ml_poly import MLPoly
from bandit_agents.experts.perturbed_leader import FollowThePerturbedLeader
from bandit_agents.experts.tracking_ml_poly import TrackingMLPoly
from bandit_agents.feedback import Feedback
from bandit_agents.jitted import agent as _jitted  # which tells `jit` about agents
from bandit_agents.late.decisions import Decision
from bandit_agents.policy import as_policy
from bandit_agents.repeated.best_response import BestResponse
from bandit_agents.repeated.blum_mansour import BlumMansour
from bandit_agents.repeated.optimistic_eg import OptimisticEG
from bandit_agents.repeated.regret_matching import RegretMatching
from bandit_agents.saving.loading import load_agent
from bandit_agents.subsets.osmd import OSMD
from bandit_agents.uniform import Uniform
from bandit_envs.rules import Rules
from bandit_envs.translation.errors import JitError
from bandit_envs.translation.marking import jit

__all__ = [
    "AGENTS", "BGD", "EG", "EXP3", "EXP3IX", "EXP3P", "EXP3S", "EXP4", "OGD", "OSMD", "UCB1",
    "AdaGrad", "AdaHedge", "AdaptiveBGD", "Agent", "BatchAgent", "BestResponse", "BlumMansour",
    "Bound", "Decision", "EpsilonGreedy", "Feedback", "FixedShare", "FollowTheLeader",
    "FollowThePerturbedLeader", "HazanLevy", "JitError", "MLPoly", "OnlineNewtonStep",
    "OptimisticEG", "RegretMatching", "Rules", "SCRiBLe", "ThompsonSampling", "TrackingMLPoly",
    "TsallisINF", "TwoPointBGD", "Uniform", "as_policy", "jit", "load_agent",
]  # fmt: skip

AGENTS: dict[str, type[Agent]] = {
    kind.__name__: kind
    for kind in (
        *(EG, AdaHedge, FixedShare, MLPoly, TrackingMLPoly),
        *(FollowThePerturbedLeader, FollowTheLeader),
        *(OptimisticEG, RegretMatching, BlumMansour),
        *(EXP3, EXP3IX, EXP3P, EXP3S, TsallisINF, UCB1, ThompsonSampling, EpsilonGreedy),
        *(EXP4, OSMD),
        *(OGD, AdaGrad, OnlineNewtonStep),
        *(BGD, AdaptiveBGD, TwoPointBGD, SCRiBLe, HazanLevy, Uniform),
    )
}
# The agents that go by name. `BestResponse` is apart, since it plays none of the ids.
NAMED_AGENTS = AGENTS | {BestResponse.__name__: BestResponse}
