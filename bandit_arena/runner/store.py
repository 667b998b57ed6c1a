"""Keeps finished pieces on disk, so that the same command resumes after an interruption."""

import contextlib
import dataclasses
import hashlib
import importlib.metadata
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from bandit_agents.agent import settings
from bandit_agents.compiled import is_reference
from bandit_arena.output.writing import (
    LOCK,
    check_empty,
    check_writable,
    load_arrays,
    save_arrays,
    write_atomically,
)
from bandit_arena.runner.players.loops import play_batch
from bandit_arena.runner.players.trained import Trained
from bandit_arena.runner.recording import Piece
from bandit_arena.runner.scored_game import ScoredGame
from bandit_arena.runner.tasks import Entry
from bandit_envs.envs.single import unknown_wrappers
from bandit_envs.inspection.fingerprint import fingerprint
from bandit_envs.regret.hindsight import Comparator

MANIFEST, PIECES = "experiment.json", "pieces"


@contextlib.contextmanager
def open_store(folder: Path, entries: list[Entry], seeds: list[int]) -> Iterator["Store"]:
    """The store in `folder`, which no other command can use until this one is done."""
    if not (folder / MANIFEST).exists() and not any(folder.glob(f"{PIECES}/*/*.npz")):
        check_empty(folder)
    check_writable(folder)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(
            f"Another command is writing to {folder}. Wait, or choose another folder for out."
        ) from None
    with held:
        yield Store(folder, entries, seeds)


class Store:
    """A folder for one experiment. It can gain agents and seeds, but never lose or change any."""

    def __init__(self, folder: Path, entries: list[Entry], seeds: list[int]) -> None:
        self.folder = folder
        self.seeds = set(seeds)
        games = {scored: game_digest(scored) for scored in {entry.scored for entry in entries}}
        self.names = {entry: digest(games[entry.scored], entry.label) for entry in entries}
        self.codes = {entry: agent_digest(entry.agent) for entry in entries}
        if (folder / MANIFEST).exists():
            self.check_manifest()
        self.pieces = {entry: self.read_pieces(entry) for entry in entries}
        described = {
            name: {"game": f"{entry.scored.title()}, {entry.scored.kind}", "agent": entry.label}
            for entry, name in self.names.items()
        }
        manifest = json.dumps({"seeds": seeds, "entries": described}, indent=1)
        write_atomically(folder / MANIFEST, manifest.encode())

    def check_manifest(self) -> None:
        path = self.folder / MANIFEST
        try:
            old = json.loads(path.read_bytes())
            seeds = set(old["seeds"])
            entries = {name: (one["agent"], one["game"]) for name, one in old["entries"].items()}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ValueError(
                f"{path} is damaged. Delete that file alone: the finished runs will still be used."
            ) from error
        names = set(self.names.values())
        for name, (agent, game) in entries.items():
            played = any((self.folder / PIECES / name).glob("*.npz"))
            if played and not (name in names and seeds <= self.seeds):
                raise FileExistsError(
                    f"{self.folder} holds another experiment or version ({agent} on {game}, "
                    f"{len(seeds)} seeds). Choose another folder for out, or delete this one."
                )

    def changed(self, entry: Entry, what: str) -> FileExistsError:
        return FileExistsError(
            f"{what} of {entry.label} (or something that it uses) have changed since its results "
            f"in {self.folder} were made. Choose another folder for out, or delete "
            f"{self.home_of(entry)} to play it again."
        )

    def home_of(self, entry: Entry) -> Path:
        return self.folder / PIECES / self.names[entry]

    def path_of(self, entry: Entry, piece: Piece) -> Path:
        return self.home_of(entry) / f"{digest(piece.seeds)}.npz"

    def save(self, entry: Entry, piece: Piece) -> None:
        arrays = {name: one for name, one in vars(piece).items() if isinstance(one, np.ndarray)}
        facts = {name: one for name, one in vars(piece).items() if name not in arrays}
        facts["comparator"] = dataclasses.asdict(piece.comparator)
        facts["code"] = self.codes[entry]
        save_arrays(self.path_of(entry, piece), facts, arrays)

    def discard(self, entry: Entry, pieces: list[Piece]) -> None:
        for piece in pieces:
            self.path_of(entry, piece).unlink()

    def read_pieces(self, entry: Entry) -> list[Piece]:
        pieces = []
        for path in sorted(self.home_of(entry).glob("*.npz")):
            try:
                facts, arrays = load_arrays(path)
            except ValueError as error:
                error.add_note("Delete that file alone, and its runs will be played again.")
                raise
            then, now = facts.pop("code", {}), self.codes[entry]
            if differing := [name for name in now | then if then.get(name) != now.get(name)]:
                refusal = self.changed(entry, "The code or settings")
                refusal.add_note(f"What differs: {', '.join(differing)}.")
                raise refusal
            comparator = Comparator(**facts.pop("comparator"))
            pieces.append(Piece(comparator=comparator, **facts, **arrays))
        return [piece for piece in pieces if self.seeds.issuperset(piece.seeds)]


def digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def game_digest(scored: ScoredGame) -> str:
    setup, game = scored.setup, scored.env.unwrapped
    wrappers = [(type(one), own_state(one)) for one in unknown_wrappers(scored.env)]
    code = fingerprint((setup.adversary, wrappers, type(game), play_batch))
    version = importlib.metadata.version("bandit-envs")
    return digest(
        code, version, setup.rules, setup.strict, scored.rounds, scored.kind, scored.variant
    )


def agent_digest(agent: Any) -> dict[str, str]:
    """A digest of each part of the agent, by its description."""
    if isinstance(agent, Trained):
        return {"the model": fingerprint(agent.identity())}
    state = {} if is_reference(agent) else settings(agent)
    return {
        "its code, or a global that the code names": fingerprint(type(agent)),
        "its arguments": fingerprint(agent._options()),
        **{f"self.{name}": fingerprint([value]) for name, value in state.items()},
    }


def own_state(wrapper: Any) -> dict[str, Any]:
    inherited = ("env", "_cached_spec")
    return {name: value for name, value in vars(wrapper).items() if name not in inherited}
