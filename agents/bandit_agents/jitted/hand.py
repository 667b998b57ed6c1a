"""A compiled agent in the user's own loop, where other code may read and change its state."""

import itertools
import sys
from typing import Any

from bandit_agents.agent import Agent
from bandit_agents.feedback import Feedback
from bandit_agents.jitted import steps
from bandit_agents.options import PLUMBING
from bandit_envs.arrays import zeros
from bandit_envs.engine import Program
from bandit_envs.feedback.base import MODELS
from bandit_envs.game.batch import empty_view
from bandit_envs.translation.marking import packages_of
from bandit_envs.translation.runs import CompiledRun, Compiler, stages_for
from bandit_envs.translation.state.crossing import contents_of, is_unchanged
from bandit_envs.translation.state.objects import FACTS
from bandit_envs.translation.target.program import laid_out, nodes_in
from bandit_envs.translation.types import Node


def compiler_for(agent: Any, shared: steps.Shared, wanted: Any = steps.STEPS) -> Compiler:
    return Compiler(wanted, shared, packages_of(agent), PLUMBING)


class Hand:
    """The state lives in compiled code, and the Python objects catch up when someone looks.

    Attributes:
        is_behind: Whether compiled code has run since they last did.
        watched: What other code could change before the next step, with what it holds now.
        is_shared: Whether other code holds something that compiled code changes, such as a log.
    """

    def __init__(self, agent: Any) -> None:
        self.agent = agent
        self.rules = rules = agent.rules
        self.view = empty_view(rules, rules.model, runs=1)._replace(at_draw=zeros(rules.size, 1))
        shared = steps.Shared.of(rules, MODELS[agent.feedback_needed(rules)], self.view)
        self.shared = shared._replace(available=zeros(rules.size))
        self.actions = rules.actions
        self.fields_by_name = self.shared.fields._asdict()
        self.width = agent._translator.chosen_width
        order = type(agent).__mro__
        self.namespaces = [vars(kind).values() for kind in order[: order.index(Agent) - 1]]
        self.run: CompiledRun | None = None
        self.is_behind = False

    def __reduce__(self) -> Any:
        return type(None), ()  # a copy of the agent makes its own

    def load(self) -> None:
        run = compiler_for(self.agent, self.shared).compile(self.agent)
        self.programs = {
            step: Program(stages_for([run], step, self.shared)).run for step in steps.STEPS.required
        }
        self.fields = dict(laid_out(run.translation.root))
        self.run = run
        self.watch_what_others_hold()

    def watch_what_others_hold(self) -> None:
        assert self.run is not None
        translation = self.run.translation
        mirror = self.run.mirror
        held: list[Node] = []
        for node in [translation.run, *held_elsewhere(self.run)]:
            list(nodes_in(node, held))
        held = [one for one in held if not issubclass(one.kind, FACTS) and one != translation.run]
        self.is_shared = any(node.layout.stored for node in [translation.run, *held])
        self.watched = [
            (*pair, contents_of(*pair)) for pair in mirror.pairs.values() if pair[1] in held
        ]
        variables = map(self.run.variables.by_field.get, translation.run.layout.used)
        self.variables = [(one, one.get()) for one in variables if one and one.kind != "default"]
        self.classes = self.class_members()
        self.was_exposed = False

    def class_members(self) -> list[int]:
        """Changes if a method or an attribute of one of the user's classes is set."""
        return list(map(id, itertools.chain(*self.namespaces)))

    def has_changed(self) -> bool:
        if self.class_members() != self.classes:
            return True
        for variable, value in self.variables:
            if variable.get() is not value:
                return True
        return bool(self.watched) and not all(is_unchanged(*one) for one in self.watched)

    def play(self, step: Any) -> None:
        if self.run is not None:
            if self.has_changed():
                self.unload()
            elif self.was_exposed:
                self.watched = []
                self.watch_what_others_hold()
        if self.run is None:
            self.load()
        self.is_behind = True
        try:
            self.programs[step](0, 1)
        finally:
            if self.is_shared:
                self.expose()

    def catch_up(self) -> None:
        if self.is_behind and self.run is not None:
            self.is_behind = False
            self.run.catch_up()

    def unload(self) -> None:
        self.catch_up()
        self.run = None

    def expose(self) -> None:
        """Catch up, for code that may then change anything."""
        if self.run is not None and (self.is_behind or not self.was_exposed):
            self.catch_up()
            pairs = self.run.mirror.pairs.values()
            self.watched = [(*pair, contents_of(*pair)) for pair in pairs]
            self.variables = []  # they are among the pairs
            self.classes = self.class_members()
            self.was_exposed = True

    def attribute(self, name: str) -> Any:
        """Numbers and arrays are read where they are, so that looking in each round is cheap."""
        if self.run is not None and (name in self.fields or name == "__dict__"):
            root = self.run.translation.root
            nodes = nodes_in(self.fields.get(name, root), [])
            if not all(issubclass(node.kind, FACTS) for node in nodes):
                self.expose()
            elif self.is_behind and name in root.layout.stored:
                mirror = self.run.mirror
                fields = mirror.read(self.run.root_address, root, mirror.known_at)
                if name in fields:
                    return fields[name]
        return object.__getattribute__(self.agent, name)

    def choose(self) -> Any:
        if self.rules.n_experts and self.agent._docket.advice is not None:
            self.view.advice[:, :, 0] = self.agent._docket.advice
        self.play(steps.choose)
        if not self.actions.n_points:
            return self.view.action.arm.item()
        return self.view.action.points.ravel()[: self.width].copy()

    def learn(self, feedback: Feedback) -> None:
        view = self.view
        self.shared.round[0] = feedback.round or 0
        self.shared.available[:] = 0.0 if feedback.available is None else feedback.available
        view.at_draw[:, 0] = 0.0 if feedback.probability is None else feedback.probability
        if feedback.advice is not None:
            view.advice[:, :, 0] = feedback.advice
        if not self.actions.n_points:
            view.action.arm[0] = self.actions.checked(feedback.action)
        else:
            view.action.points.ravel()[: self.width] = feedback.action
        view.loss[0] = feedback.loss
        for name, (number, start, end) in self.fields_by_name.items():
            values = getattr(feedback, name)
            self.shared.given[number] = values is not None
            if values is not None:
                view.revealed[start:end, 0] = values
        self.play(steps.learn)


def held_elsewhere(run: CompiledRun) -> list[Node]:
    """The types of the objects that have more references than the agent's state accounts for."""
    mirror = run.mirror
    pairs = dict(mirror.pairs)
    pairs[0] = [], Node(list)  # a list that nobody else holds, as the measure
    counts = {address: sys.getrefcount(pair[0]) for address, pair in pairs.items()}
    roots = run.run_address, run.root_address
    return [
        node
        for address, (_, node) in mirror.pairs.items()
        if address not in roots and counts[address] - counts[0] > mirror.references[address]
    ]
