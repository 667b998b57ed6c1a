"""Keeps finished pieces on disk, so that the same command resumes after an interruption."""

import dataclasses
import hashlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents.agent import settings
from bandit_agents.compiled import is_reference
from bandit_arena.files import check_empty, load_arrays, save_arrays, write_atomically
from bandit_arena.match import Match, Piece
from bandit_arena.playing import play_batch
from bandit_arena.tasks import Entry
from bandit_arena.trained import Trained
from bandit_envs.engine.fingerprint import fingerprint
from bandit_envs.envs import unknown_wrappers
from bandit_envs.regret.hindsight import Comparator

MANIFEST = "experiment.json"


class Store:
    """A folder for one experiment. It can gain agents and seeds, but never lose or change any."""

    def __init__(self, folder: Path, entries: list[Entry], seeds: list[int]) -> None:
        self.folder = folder
        games = {match: game_digest(match) for match in {entry.match for entry in entries}}
        self.names = {entry: digest(games[entry.match], entry.label) for entry in entries}
        manifest = {
            "seeds": seeds,
            "entries": {
                self.names[entry]: {
                    "game": f"{entry.match.title()}, {entry.match.kind}",
                    "agent": entry.label,
                    "code": agent_digest(entry.agent),
                }
                for entry in entries
            },
        }
        if (folder / MANIFEST).exists():
            self.check_against(json.loads((folder / MANIFEST).read_text("utf-8")), manifest)
        else:
            check_empty(folder)
        write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode())

    def check_against(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        cure = "Choose another folder for out, or delete"
        for name, before in old["entries"].items():
            pieces, now = self.folder / "pieces" / name, new["entries"].get(name)
            if not any(pieces.glob("*.npz")):
                continue
            if now is None or not set(old["seeds"]) <= set(new["seeds"]):
                raise FileExistsError(
                    f"{self.folder} holds another experiment or version ({before['agent']} on "
                    f"{before['game']}, {len(old['seeds'])} seeds). {cure} this one."
                )
            if now["code"] != before["code"]:
                raise FileExistsError(
                    f"The code or settings of {before['agent']} (or a global that it uses) have "
                    f"changed since its results in {self.folder} were made. {cure} {pieces} to "
                    "play it again."
                )

    def save(self, entry: Entry, piece: Piece) -> None:
        path = self.folder / "pieces" / self.names[entry] / f"{digest(piece.seeds)}.npz"
        arrays = {
            name: value for name, value in piece._asdict().items() if isinstance(value, np.ndarray)
        }
        save_arrays(
            path, {"seeds": piece.seeds, "comparator": dataclasses.asdict(piece.comparator)}, arrays
        )

    def load(self, entry: Entry) -> list[Piece]:
        saved = map(load_arrays, sorted((self.folder / "pieces" / self.names[entry]).glob("*.npz")))
        return [
            Piece(facts["seeds"], comparator=Comparator(**facts["comparator"]), **arrays)
            for facts, arrays in saved
        ]


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def game_digest(match: Match) -> str:
    setup, game = match.setup, match.env.unwrapped
    wrappers = [
        (type(wrapper), getattr(wrapper, "_saved_kwargs", None) or public(wrapper))
        for wrapper in unknown_wrappers(match.env)
    ]
    code = fingerprint((setup.adversary, wrappers, type(game), play_batch))
    version = importlib.metadata.version("bandit-envs")
    return digest(code, version, setup.rules, setup.strict, match.rounds, match.kind, match.variant)


def agent_digest(agent: Any) -> str:
    if isinstance(agent, Trained):
        return fingerprint((agent.weights(), agent.wrapper, agent.deterministic))
    state = {} if is_reference(agent) else settings(agent)
    return digest(fingerprint(type(agent)), fingerprint((agent._options(), state)))


def public(wrapper: Any) -> dict[str, Any]:
    return {
        name: value for name, value in vars(wrapper).items() if name[0] != "_" and name != "env"
    }
