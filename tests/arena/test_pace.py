"""The progress display names @jit once, when plain Python is about to take minutes."""

import sys
import threading

import gymnasium as gym
import pytest

from bandit_agents import EXP3, BatchAgent
from bandit_arena import Trained, compare
from bandit_arena.output import progress
from bandit_arena.runner.players import pace
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.player import Progress
from bandit_arena.runner.scored_game import ScoredGame
from bandit_arena.runner.tasks import tasks_for
from bandit_envs.regret.kinds import RegretKind
from helpers import BANDIT, Greedy


def noisy(t, rng):
    return rng.random(10)


def advice_after(seconds, agent, adversary="gap", seeds=1000):
    """What is said after each of the first tasks, if they take so many seconds."""
    scored = ScoredGame(gym.make(BANDIT, horizon=100, adversary=adversary), RegretKind())
    tasks = tasks_for(player_for("It", agent, scored), list(range(seeds)), 1)
    timer = pace.Pace(tasks, workers=1)
    said = []
    for task, duration in zip(tasks, seconds, strict=False):
        timer.begin(task, Progress(), 0)
        timer.end(task, duration)
        timer.finish(task, failed=False)
        said.append(timer.advice(duration))
    return said


def test_it_is_said_once_with_the_minutes_to_go():
    first, second, third = advice_after([0.6] * 3, Greedy())
    assert first == third == ""
    assert "It is plain Python" in second
    assert "10 minutes" in second
    assert "The adversary noisy" in advice_after([0.6] * 2, EXP3(), noisy)[1]


def test_a_slow_start_or_a_short_job_gets_no_advice():
    assert not any(advice_after([9, 0.01, 0.01], Greedy()))
    assert not any(advice_after([0.6] * 3, Greedy(), seeds=100))


@pytest.mark.parametrize("agent", [EXP3(), BatchAgent(), Trained(abs)], ids=str)
def test_what_jit_cannot_help_gets_no_advice(agent):
    assert not any(advice_after([1000] * 3, agent))


def test_the_display_prints_it_during_one_long_run(monkeypatch, capsys):
    waiting = threading.Lock()  # which, unlike an Event, every copy of the agent shares
    waiting.acquire()
    advice = pace.Pace.advice

    def noted(self, now):
        if said := advice(self, now):
            waiting.release()
        return said

    class Waiting(Greedy):
        def learn(self, feedback):
            self.t = getattr(self, "t", 0) + 1
            if self.t == 3:
                assert waiting.acquire(timeout=60)
                waiting.release()

    monkeypatch.setattr(pace.Pace, "advice", noted)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for module, name in [(progress, "WORTH_A_BAR"), (pace, "SETTLED"), (pace, "LONG")]:
        monkeypatch.setattr(module, name, 1e-9)
    compare([Waiting()], gym.make(BANDIT, horizon=5), seeds=2, workers=1)
    assert capsys.readouterr().err.count("@jit") == 1
