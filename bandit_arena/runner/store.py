"""Keeps finished pieces on disk, so that the same command resumes after an interruption."""

import contextlib
import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bandit_arena.output.writing import check_empty, check_writable, locked
from bandit_arena.runner.blame import OUR_FOLDERS
from bandit_arena.runner.players.player import Player
from bandit_arena.runner.players.recording import Piece
from bandit_arena.runner.scored_game import ScoredGame
from bandit_envs.data.archives import load_arrays, save_arrays, write_atomically
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.regret.hindsight import Comparator
from bandit_envs.wrappers.chain import unknown_wrappers

MANIFEST = "experiment.json"
PIECES = "pieces"


@contextlib.contextmanager
def open_store(folder: Path, players: list[Player], seeds: list[int]) -> Iterator[Store]:
    """The store in `folder`, which no other command can use until this one is done."""
    if not (folder / MANIFEST).exists() and not any(folder.glob(f"{PIECES}/*/*.npz")):
        check_empty(folder)
    check_writable(folder)
    with locked(folder):
        yield Store(folder, players, seeds)


class Store:
    """A folder for one experiment. It can gain agents and seeds, but never lose or change any."""

    def __init__(self, folder: Path, players: list[Player], seeds: list[int]) -> None:
        self.folder = folder
        self.seeds = set(seeds)
        games = {scored: game_digest(scored) for scored in {player.scored for player in players}}
        self.names = {player: digest(games[player.scored], player.label) for player in players}
        self.codes = {player: player.digests() for player in players}
        if (folder / MANIFEST).exists():
            self.check_manifest()
        self.pieces = {player: self.read_pieces(player) for player in players}
        described = {
            name: {"game": f"{player.scored.title()}, {player.scored.kind}", "agent": player.label}
            for player, name in self.names.items()
        }
        manifest = json.dumps({"seeds": seeds, "entries": described}, indent=1)
        write_atomically(folder / MANIFEST, manifest.encode())

    def check_manifest(self) -> None:
        path = self.folder / MANIFEST
        try:
            old = json.loads(path.read_bytes())
            seeds = set(old["seeds"])
            players = {name: (one["agent"], one["game"]) for name, one in old["entries"].items()}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ValueError(
                f"{path} is damaged. Delete that file alone: the finished runs will still be used."
            ) from error
        names = set(self.names.values())
        for name, (agent, game) in players.items():
            played = any((self.folder / PIECES / name).glob("*.npz"))
            if played and not (name in names and seeds <= self.seeds):
                raise FileExistsError(
                    f"{self.folder} holds another experiment, or other data or code ({agent} on "
                    f"{game}, {len(seeds)} seeds). Choose another folder for out, or delete it."
                )

    def changed(self, player: Player, what: str) -> FileExistsError:
        return FileExistsError(
            f"{what} of {player.label} (or something that it uses) have changed since its results "
            f"in {self.folder} were made. Choose another folder for out, or delete "
            f"{self.home_of(player)} to play it again."
        )

    def home_of(self, player: Player) -> Path:
        return self.folder / PIECES / self.names[player]

    def path_of(self, player: Player, piece: Piece) -> Path:
        return self.home_of(player) / f"{digest(piece.seeds)}.npz"

    def save(self, player: Player, piece: Piece) -> None:
        arrays = {name: one for name, one in vars(piece).items() if isinstance(one, np.ndarray)}
        facts = {name: one for name, one in vars(piece).items() if name not in arrays}
        facts["comparator"] = dataclasses.asdict(piece.comparator)
        facts["code"] = self.codes[player]
        save_arrays(self.path_of(player, piece), facts, arrays)

    def discard(self, player: Player, pieces: list[Piece]) -> None:
        for piece in pieces:
            self.path_of(player, piece).unlink()

    def read_pieces(self, player: Player) -> list[Piece]:
        pieces = []
        for path in sorted(self.home_of(player).glob("*.npz")):
            try:
                facts, arrays = load_arrays(path)
            except ValueError as error:
                error.add_note("Delete that file alone, and its runs will be played again.")
                raise
            then = facts.pop("code", {})
            now = self.codes[player]
            if differing := [name for name in now | then if then.get(name) != now.get(name)]:
                refusal = self.changed(player, "The code or settings")
                refusal.add_note(f"What differs: {', '.join(differing)}.")
                raise refusal
            comparator = Comparator(**facts.pop("comparator"))
            pieces.append(Piece(comparator=comparator, **facts, **arrays))
        return [piece for piece in pieces if self.seeds.issuperset(piece.seeds)]


def digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def game_digest(scored: ScoredGame) -> str:
    spec = scored.spec
    game = scored.env.unwrapped
    wrappers = [(type(one), own_state(one)) for one in unknown_wrappers(scored.env)]
    users = fingerprint((spec.adversary.identity(), wrappers, spec.rules.model, type(game)))
    facts = spec.rules, spec.actions, scored.rounds, scored.kind, scored.variant, spec.rules.delay
    return digest(our_code(), users, *facts, scored.checkpoints.tolist())


@functools.cache
def our_code() -> str:
    return digest(
        [path.read_bytes() for folder in OUR_FOLDERS for path in sorted(folder.rglob("*.py"))]
    )


def own_state(wrapper: Any) -> dict[str, Any]:
    inherited = ("env", "_cached_spec")
    return {name: value for name, value in vars(wrapper).items() if name not in inherited}
