"""`self_play`: two agents, each of which is the other's adversary."""

from typing import Any

import numpy as np

from bandit_agents.repeated.best_response import BestResponse
from bandit_arena.experiments.compare import labelled
from bandit_arena.experiments.repeated.outcome import SelfPlay
from bandit_arena.experiments.repeated.pair import Pair, Played, Responder
from bandit_arena.runner.gathering import Seeds, raise_failure, seed_list
from bandit_arena.runner.job import Job
from bandit_arena.runner.players.kinds import player_for
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs import checks
from bandit_envs.core.checkpoints import log_spaced
from bandit_envs.regret.kinds import RegretKind
from bandit_envs.repeated.dealing import env_for
from bandit_envs.repeated.matrices import SEATS, MatrixGame, as_game

MAX_KEPT = 2**28  # numbers, or 2 GiB


def self_play(
    row: Any,
    column: Any,
    losses: Any,
    *,
    horizon: int = 1000,
    seeds: Seeds = 100,
    feedback: str | None = None,
    workers: int | None = None,
) -> SelfPlay:
    """Play two agents against each other, once on each seed. Each run plays its own copies.

    Args:
        row: Any agent or trained model.
        column: Another. One of the two may be `BestResponse()`.
        losses: The row player's matrix A, for a zero-sum game; a pair (A, B), in which both are
            indexed [row's action, column's action]; a game's name; a file; or a `MatrixGame`.
        horizon: The number of rounds.
        seeds: A count n for the seeds 0 to n - 1, or the seeds themselves. On seed s the row
            player has the seed 2s and the column player 2s + 1, so their draws are independent.
        feedback: What each player sees. "expected" is every action's loss against the other's
            distribution, "full" the same against its action, and "bandit" the loss paid. By
            default "bandit" if both agents can learn from that, and otherwise "expected".
        workers: How many cores to use. By default, all.

    Examples:
        >>> from bandit_agents import OptimisticEG
        >>> played = self_play(OptimisticEG(), OptimisticEG(), [[2, -1], [-1, 1]], seeds=1)
        >>> round(played.value, 6), played.last_strategies["row"].round(3)
        (0.2, array([[0.4, 0.6]]))
    """
    game = as_game(losses)
    seeds = seed_list(seeds)
    agents = {"row": labelled([row]).popitem(), "column": labelled([column]).popitem()}
    if feedback is None:
        needs = {getattr(agent, "needs", "bandit") for _, agent in agents.values()}
        feedback = "bandit" if needs == {"bandit"} else "expected"
    if isinstance(row, BestResponse) and isinstance(column, BestResponse):
        raise ValueError("Only one player can be BestResponse, since the other must move first.")
    players = {seat: seated(*agents[seat], game, seat, horizon, feedback) for seat in SEATS}
    refuse_watching(players["row"], column)
    refuse_watching(players["column"], row)
    kept = len(seeds) * (game.losses["row"].size + 4 * len(log_spaced(horizon)))
    checks.whole("The size of the results, which grows with the seeds,", kept, 1, MAX_KEPT)

    suspects = [player for player in players.values() if player.is_users] or players.values()
    label = " or ".join(dict.fromkeys(player.label for player in suspects))
    pair = Pair(label, None, players["row"].scored, players=players, game=game, feedback=feedback)
    job = Job([pair], seeds, workers)
    job.run()
    if job.failures:
        raise_failure(job.failures[pair])
    return gathered(pair, seeds, job.pieces[pair])


def seated(
    label: str, agent: Any, game: MatrixGame, seat: str, horizon: int, feedback: str
) -> Player:
    if isinstance(agent, BestResponse):
        env = env_for(game, seat, horizon, "expected")
        return Responder(label, agent, ScoredGame(env, RegretKind()))
    scored = ScoredGame(env_for(game, seat, horizon, feedback), RegretKind())
    if feedback == "bandit" and getattr(agent, "needs", None) == "full":
        raise ValueError(f"{label} needs every action's loss. Pass feedback='expected' or 'full'.")
    try:
        return player_for(label, agent, scored)
    except ValueError as error:
        error.add_note(f"In self-play, the {seat} player's game is {scored.title()}.")
        raise


def refuse_watching(player: Player, other: Any) -> None:
    """It would look at its own copy of the other agent, which never plays."""
    held = player.snapshot.objects if player.is_users and other is not player.agent else []
    if any(one is other for one in held):
        raise ValueError(
            f"{player.label} uses the other player, {other}, itself, and self_play plays only "
            "copies. To reply to a distribution, use BestResponse or feedback='expected'; to let "
            "it watch, play in your own loop."
        )


def gathered(pair: Pair, seeds: list[int], pieces: list[Any]) -> SelfPlay:
    places = {seed: place for place, seed in enumerate(seeds)}
    batches: list[Played] = sorted(pieces, key=lambda piece: places[piece.seeds[0]])
    joint = np.concatenate([np.ascontiguousarray(one.joint) for one in batches])
    joint /= joint.sum((1, 2), keepdims=True)
    paths = batches[0].paths
    return SelfPlay(
        game=pair.game,
        agents={seat: player.label for seat, player in pair.players.items()},
        feedback=pair.feedback,
        seeds=seeds,
        rounds=log_spaced(pair.scored.rounds),
        gap_curves=np.concatenate([one.gaps for one in batches]),
        last_gap_curves=np.concatenate([one.last_gaps for one in batches]),
        regret_curves={
            seat: np.concatenate([one.regrets[seat] for one in batches]) for seat in SEATS
        },
        joint=joint,
        last_strategies={
            seat: np.concatenate([one.last[seat] for one in batches]) for seat in SEATS
        },
        path_rounds=np.arange(1, pair.scored.rounds + 1, paths["row"].stride),
        paths={seat: path.strategies for seat, path in paths.items()},
        mean_paths={seat: path.means for seat, path in paths.items()},
    )
