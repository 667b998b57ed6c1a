"""What `@jit` mixes into an agent's class."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_agents.batched.agent import BatchAgent
from bandit_agents.compiled import CompiledAgent
from bandit_agents.options import PLUMBING
from bandit_envs.translation.errors import JitError
from bandit_envs.translation.marking import MIXINS

plain_attribute = object.__getattribute__
OURS = frozenset(
    [*PLUMBING, "act", "update", "_chosen_action", "_learn_from", "_checked_feedback", "__class__"]
)


class Jitted(Agent):
    """From `reset` on, `choose` and `learn` are the compiled ones, and the state is theirs."""

    _hand: Any = None
    _started = False

    def reset(self, env: Any, seed: int | None = None) -> None:
        for name in ("act", "update"):
            if getattr(type(self), name) is not getattr(Agent, name):
                raise JitError(
                    f"jit compiles choose and learn, but {type(self).__name__} overrides {name}. "
                    "Move that code into one of the two."
                )
        self.leave_to_python()
        super().reset(env, seed)
        self._started = True

    def leave_to_python(self) -> None:
        """Run the plain methods until the next reset."""
        if self._hand is not None:
            self._hand.unload()
        self._hand = None
        self._started = False

    def _see_advice(self, advice: Any) -> None:
        """Once it has started, the compiled step sets `advice`, from the docket."""
        if not self._started:
            super()._see_advice(advice)

    def __getattribute__(self, name: str) -> Any:
        if name in OURS:
            return plain_attribute(self, name)
        hand = plain_attribute(self, "_hand")
        if name == "choose" or name == "learn":
            if hand is None and self._started:
                from bandit_agents.jitted.hand import Hand  # the translator is slow to import

                hand = self._hand = Hand(self)
            return getattr(hand, name) if hand else plain_attribute(self, name)
        return hand.attribute(name) if hand else plain_attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in OURS and self._hand is not None:
            self._hand.unload()
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if self._hand is not None:
            self._hand.unload()
        object.__delattr__(self, name)

    def __getstate__(self) -> Any:
        return vars(self) | {"_hand": None}


MIXINS[Agent] = Jitted
MIXINS[CompiledAgent] = (
    "builds on a reference agent, whose rule is compiled in another way. Subclass Agent, and write "
    "the rule out: examples/plain_exp3.py is a start."
)
MIXINS[BatchAgent] = "is a BatchAgent, which is the alternative to jit. Use one of the two."
