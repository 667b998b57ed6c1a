"""Opens the files that Stable-Baselines3 saves. They hold pickles, which can run any code."""

import importlib
import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any

from bandit_envs.inspection.generators import global_generators_kept
from bandit_envs.lazy import extra

# A saved model names only the module of its policy.
ALGORITHMS = {
    "stable_baselines3.common": "stable_baselines3.A2C",
    "stable_baselines3.dqn": "stable_baselines3.DQN",
    "stable_baselines3.sac": "stable_baselines3.SAC",
    "stable_baselines3.td3": "stable_baselines3.TD3",
    "sb3_contrib.ars": "sb3_contrib.ARS",
    "sb3_contrib.common.maskable": "sb3_contrib.MaskablePPO",
    "sb3_contrib.common.recurrent": "sb3_contrib.RecurrentPPO",
    "sb3_contrib.crossq": "sb3_contrib.CrossQ",
    "sb3_contrib.qrdqn": "sb3_contrib.QRDQN",
    "sb3_contrib.tqc": "sb3_contrib.TQC",
}


def load_model(path: str | Path) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is not a model saved by Stable-Baselines3.") from error
    name = algorithm_of(data)
    if name is None:
        raise ValueError(
            f"Cannot tell the algorithm of {path}. Load it in Python and call compare."
        )
    package, algorithm = name.split(".")
    with extra("sb3"):
        kind = getattr(importlib.import_module(package), algorithm)
    with global_generators_kept():  # SB3 sets them all to the training seed
        return kind.load(path, device="cpu")


def reloaded(model: Any) -> Any:
    """A copy with no env and no data. A policy that has been trained refuses a deep copy."""
    file = io.BytesIO()
    model.save(file)
    file.seek(0)
    with global_generators_kept():
        return type(model).load(file, device=model.device)


def algorithm_of(data: dict[str, Any]) -> str | None:
    """Algorithms that share a policy are told apart by their settings."""
    policy = data["policy_class"].get("__module__", "")
    name = next((name for module, name in ALGORITHMS.items() if policy.startswith(module)), None)
    if name in ("stable_baselines3.A2C", None) and "clip_range" in data:  # None for a user's policy
        is_recurrent = "_last_lstm_states" in data
        return "sb3_contrib.RecurrentPPO" if is_recurrent else "stable_baselines3.PPO"
    if name == "stable_baselines3.A2C" and "cg_max_steps" in data:
        return "sb3_contrib.TRPO"
    if name == "stable_baselines3.TD3" and (data["policy_delay"], data["target_noise_clip"]) == (
        1,
        0,
    ):
        return "stable_baselines3.DDPG"
    return name


def load_normaliser(path: str | Path) -> Any:
    """What `VecNormalize.save` wrote. `VecNormalize.load` would want an env to put it on."""
    with extra("sb3"), Path(path).open("rb") as file:
        try:
            return pickle.load(file)
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{path} is not a file that VecNormalize.save wrote.") from error
