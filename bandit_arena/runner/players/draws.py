"""Which random generators an agent has used, for the audit of its runs."""

from bandit_agents.agent import Agent
from bandit_agents.compiled import CompiledAgent
from bandit_envs.inspection.generators import states_of
from bandit_envs.isolation.snapshot import Snapshot


class Draws:
    """Notes where an agent's random generators stand, to tell later which of them it has used."""

    def __init__(self, agent: Agent) -> None:
        held = Snapshot([agent])
        self.generators = held.generators
        self.states = states_of(self.generators)
        self.inner = [
            one for one in held.objects if isinstance(one, CompiledAgent) and one is not agent
        ]

    def first_states(self) -> list[str]:
        pairs = zip(self.states, states_of(self.generators), strict=True)
        # An inner agent's random numbers come from its seed, and from no generator.
        seeds = [str(inner._episode_keys) for inner in self.inner if inner.has_drawn()]
        return [first for first, last in pairs if first != last] + seeds
