"""From an agent's name to the agent."""

import importlib
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from ludix.agents.base import Agent
from ludix.agents.perfect import PerfectAgent
from ludix.agents.pretrained import expert_checkpoint, master_simulations, pretrained_checkpoint
from ludix.agents.scripted import Bot, FunctionAgent, RandomAgent, SearchAgent, SearchingAgent, bot_names
from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.games import GAMES, game_of
from ludix_core import Game
from ludix_core.checks import brief, real_number, unknown
from ludix_core.files import user_path


class OtherOptionsWarning(UserWarning):
    """An agent plays under options that it was not trained on."""


def load_agent(
    name: Any, env: Any, *, temperature: float = 0.0, seed: int | None = None, network: Any = None
) -> Agent:
    """Load an agent by its name, or wrap an object of your own as one.

    Args:
        name: A built-in agent's name, a run's folder, a checkpoint file or "module:name". It may also be a
            function `f(observations, masks) -> probabilities`, a torch network, or an `Agent`.
        env: What it is to play: an environment, a batch, a `Game` or a game's name.
        temperature: Above 0, a network samples its actions instead of playing the most likely one.
        seed: The seed of the chance that its `act` uses.
        network: The module to load the weights into, for a checkpoint of a network of your own.
    """
    agent = _find(name, game_of(env), real_number("temperature", temperature, 0, 1_000_000), network)
    if seed is not None:
        agent.seed(seed)
    return agent


def _find(source: Any, game: Game, temperature: float, network: Any) -> Agent:
    if not isinstance(source, str | os.PathLike):
        return _adapt(source, getattr(source, "__name__", type(source).__name__), game, temperature)
    name = os.fspath(source)
    word = name.strip().lower() if isinstance(source, str) else ""
    if word == "random":
        return RandomAgent(word, game)
    if word in bot_names(game):
        return Bot(word, game)
    if word == "perfect":
        return PerfectAgent(word, game)
    if word == "search":
        return SearchAgent(word, game)
    if word.startswith("search:"):
        _, typed, *guide = (part.strip() for part in name.split(":", 2))
        budget: Any = int(typed) if re.fullmatch("[0-9]{1,20}", typed) else typed
        if not guide:
            return SearchAgent(word, game, budget)
        if guide[0].lower().startswith("search:"):
            raise ValueError(f"search needs a network as its guide, not another search: {brief(name)}")
        return guided_search(name.strip(), _find(guide[0], game, temperature, network), budget)
    if word == "pretrained":
        return _of_checkpoint(word, pretrained_checkpoint(game), game, temperature, None)
    path = user_path(name)
    if name and os.path.exists(path):  # noqa: PTH110 (Path's version raises for a name that is too long)
        return _of_checkpoint(name, read_checkpoint(path), game, temperature, network)
    # After paths, since a run's folder could have these names before they were built in.
    if word == "expert":
        return _of_checkpoint(word, expert_checkpoint(game), game, temperature, network)
    if word == "master":
        expert = _of_checkpoint(word, expert_checkpoint(game), game, temperature, network)
        return guided_search(word, expert, master_simulations(game))
    if re.fullmatch(r"\w[\w.]*:[\w.]+", name):
        agent = _adapt(_import(name), name, game, temperature)
        if file := getattr(sys.modules[name.partition(":")[0]], "__file__", None):
            agent.files = (*agent.files, Path(file))
        return agent
    if not isinstance(source, str) or re.search(r"[/\\.]", name):
        raise ValueError(f"there is no checkpoint or run's folder at {name}")
    for other in GAMES.values():
        if other.bots and word in other.bots.NAMES:
            raise ValueError(f"the agent {word!r} plays {other.name}, not {game.name}")
    raise unknown(
        "agent", name, ["random", *bot_names(game), "perfect", "search", "pretrained", "expert", "master"]
    )


def guided_search(name: str, guide: Agent, simulations: int) -> SearchingAgent:
    """Make the agent that searches with the network of `guide`, or raise `ValueError` if it has none."""
    from ludix.agents.guided import GuidedSearchAgent
    from ludix.agents.network import NetworkAgent

    guide = guide.guide if isinstance(guide, GuidedSearchAgent) else guide
    if not isinstance(guide, NetworkAgent):
        raise ValueError(f"search needs a network as its guide, and the agent {guide.name!r} has none")
    return GuidedSearchAgent(name, guide.game, guide, simulations)


def _import(name: str) -> Any:
    module, _, attributes = name.partition(":")
    if not {"", str(Path.cwd())} & set(sys.path):  # the `ludix` command lacks it, unlike `python`
        sys.path.append(str(Path.cwd()))
    try:
        found = importlib.import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        return found
    except (ImportError, AttributeError, SyntaxError) as error:
        raise ValueError(f"cannot load the agent {name!r}: {error}") from None


def _adapt(source: Any, name: str, game: Game, temperature: float) -> Agent:
    if isinstance(source, Agent):
        source.require_game(game)
        return source
    if isinstance(source, type) and issubclass(source, Agent):
        return source(name, game)
    if "torch" in sys.modules and isinstance(source, sys.modules["torch"].nn.Module):
        from ludix.agents.network import NetworkAgent

        return NetworkAgent(name, game, source, temperature)
    if not callable(source):
        raise ValueError(
            f"an agent is a name, a path, a function, a network or an Agent, not {brief(source)}"
        )
    return FunctionAgent(name, game, source)


def _of_checkpoint(name: str, checkpoint: Checkpoint, game: Game, temperature: float, network: Any) -> Agent:
    checkpoint.require_game(game)
    from ludix.agents.network import NetworkAgent

    agent = NetworkAgent(name, game, checkpoint.build(game, network), temperature)
    agent.files = checkpoint.files
    trained, playing = checkpoint.game.options.as_dict(), game.options.as_dict()
    if changes := [
        f"{key}={playing[key]} (trained on {trained[key]})" for key in trained if trained[key] != playing[key]
    ]:
        message = f"{name} plays under options that it was not trained on: {', '.join(changes)}"
        warnings.warn(message, OtherOptionsWarning, stacklevel=4)
    return agent
