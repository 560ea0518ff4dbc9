"""From an agent's name to the agent."""

import contextlib
import copy
import functools
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ludix.agents.adapting import adapt
from ludix.agents.base import Agent
from ludix.agents.perfect import PerfectAgent, has_solver
from ludix.agents.pretrained import expert_checkpoint, master_simulations, pretrained_checkpoint
from ludix.agents.scripted import Bot, RandomAgent, SearchAgent, bot_names
from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.games import GAMES, game_of
from ludix.importing import import_object, is_import_name
from ludix_core import Game
from ludix_core.checks import brief, real_number, unknown
from ludix_core.files import user_path
from ludix_core.search import evaluator_of

if TYPE_CHECKING:
    from ludix.agents.guided import GuidedSearchAgent


class OtherOptionsWarning(UserWarning):
    """An agent plays under options that it was not trained on."""


def load_agent(
    name: Any, env: Any, *, temperature: float = 0.0, seed: int | None = None, network: Any = None
) -> Agent:
    """Load an agent by its name, or wrap an object of your own as one.

    Args:
        name: A built-in agent's name, a run's folder, a checkpoint file or "module:name". It may also be a
            function `f(observations, masks) -> probabilities`, a torch network, a Stable-Baselines3 model,
            or an `Agent`.
        env: What it is to play: an environment, a batch, a `Game` or a game's name.
        temperature: Above 0, a network samples its actions instead of playing the most likely one.
        seed: The seed of the chance that its `act` uses.
        network: For a run or a checkpoint of a network of your own: its class, "module:Class", or an
            instance to load the weights into. Any other agent refuses it.
    """
    game, temperature = game_of(env), real_number("temperature", temperature, 0, 1_000_000)
    if network is not None and checkpoint_behind(name, game) is None:
        _refuse_network([name], game)
    agent = _find(name, game, temperature, network)
    if seed is not None:
        agent.seed(seed)
    return agent


def load_agents(sources: Sequence[Any], game: Game, temperature: float, network: Any) -> list[Agent]:
    """Load each of `sources`. Those that need `network` get a copy each."""
    return [
        load_agent(source, game, temperature=temperature, network=share)
        for source, share in zip(sources, share_network(network, sources, game), strict=True)
    ]


@functools.cache
def ladder(game: Game) -> tuple[str, ...]:
    """Name the built-in agents that can play `game`, roughly from the weakest to the strongest."""
    names = ["random", *bot_names(game)]
    with contextlib.suppress(ValueError):
        evaluator_of(game)
        names.append("search")
    with contextlib.suppress(ValueError):
        has_own_expert = expert_checkpoint(game).files != pretrained_checkpoint(game).files
        names += ["pretrained", *["expert"] * has_own_expert, "master"]
    return (*names, *["perfect"] * has_solver(game))


def share_network(network: Any, sources: Sequence[Any], game: Game) -> list[Any]:
    """Return the `network` with which to load each of the agents `sources`: a copy, or None if it has no use.

    A network that none of them can use is refused.
    """
    if network is None:
        return [None] * len(sources)
    from ludix.networks.choosing import find_network

    checkpoints = [checkpoint_behind(source, game) for source in sources]
    found = find_network(network)
    shares = [copy.deepcopy(found) if each and each.suits(found) else None for each in checkpoints]
    if all(share is None for share in shares):
        # A module of another class may still take the weights of a built-in kind, and loading will tell.
        shares = [copy.deepcopy(found) if each else None for each in checkpoints]
    if all(share is None for share in shares):
        _refuse_network(sources, game)
    return shares


def _refuse_network(sources: Sequence[Any], game: Game) -> NoReturn:
    named = [source if isinstance(source, str | os.PathLike) else type(source).__name__ for source in sources]
    for source in sources:
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _looks_like_path(source)):
            _find(source, game, 0, None)  # a mistyped path is the likelier mistake, and raises here
    raise ValueError(
        "network is for the weights of a run or a checkpoint, "
        f"and cannot be used by {' or '.join(brief(os.fspath(name)) for name in named[:4])}"
    )


def checkpoint_behind(source: Any, game: Game) -> Checkpoint | None:
    """Return the user's checkpoint that the agent `source` plays or searches with, or None if it has none."""
    if not isinstance(source, str | os.PathLike):
        return None
    if _word(source).startswith("search:"):
        source = "".join(os.fspath(source).split(":", 2)[2:]).strip()
    is_reserved = _word(source) in ("random", *bot_names(game), "perfect", "search", "pretrained")
    return read_checkpoint(source) if not is_reserved and _exists(source) else None


def is_built_in(source: Any, game: Game) -> bool:
    """Tell whether `source` is a bare name, which stands for no file of the user's, without loading it."""
    return isinstance(source, str) and ":" not in source and checkpoint_behind(source, game) is None


def _word(source: Any) -> str:
    return source.strip().lower() if isinstance(source, str) else ""


def _exists(source: Any) -> bool:
    return bool(os.fspath(source)) and os.path.exists(user_path(source))  # noqa: PTH110 (Path's raises for a long name)


def _looks_like_path(name: str) -> bool:
    return not is_import_name(name) and bool(re.search(r"[/\\.]", name))


def _find(source: Any, game: Game, temperature: float, network: Any) -> Agent:
    if not isinstance(source, str | os.PathLike):
        return adapt(source, getattr(source, "__name__", type(source).__name__), game, temperature)
    name, word = os.fspath(source), _word(source)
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
    if _exists(source):
        return _of_checkpoint(name, read_checkpoint(source), game, temperature, network)
    # After paths, since a run's folder could have these names before they were built in.
    if word == "expert":
        return _of_checkpoint(word, expert_checkpoint(game), game, temperature, None)
    if word == "master":
        expert = _of_checkpoint(word, expert_checkpoint(game), game, temperature, None)
        return guided_search(word, expert, master_simulations(game))
    if is_import_name(name):
        agent = adapt(import_object("agent", name), name, game, temperature)
        if file := getattr(sys.modules[name.partition(":")[0]], "__file__", None):
            agent.files = (*agent.files, Path(file))
        return agent
    if not isinstance(source, str) or _looks_like_path(name):
        raise ValueError(f"there is no checkpoint or run's folder at {name}")
    for other in GAMES.values():
        if other.bots and word in other.bots.NAMES:
            raise ValueError(f"the agent {word!r} plays {other.name}, not {game.name}")
    raise unknown(
        "agent", name, ["random", *bot_names(game), "perfect", "search", "pretrained", "expert", "master"]
    )


def under_search(agent: Agent) -> "GuidedSearchAgent":
    """Return `agent` if it searches with a network, and else its network under the budget of `master`."""
    from ludix.agents.guided import GuidedSearchAgent

    if isinstance(agent, GuidedSearchAgent):
        return agent
    simulations = master_simulations(agent.game)
    return guided_search(f"search:{simulations}:{agent.name}", agent, simulations)


def guided_search(name: str, guide: Agent, simulations: int) -> "GuidedSearchAgent":
    """Make the agent that searches with the network of `guide`, or raise `ValueError` if it has none."""
    from ludix.agents.guided import GuidedSearchAgent
    from ludix.agents.network import NetworkAgent

    guide = guide.guide if isinstance(guide, GuidedSearchAgent) else guide
    if not isinstance(guide, NetworkAgent):
        raise ValueError(f"search needs a network as its guide, and the agent {guide.name!r} has none")
    return GuidedSearchAgent(name, guide.game, guide, simulations)


def _of_checkpoint(name: str, checkpoint: Checkpoint, game: Game, temperature: float, network: Any) -> Agent:
    checkpoint.require_game(game)
    from ludix.agents.network import NetworkAgent

    settings = checkpoint.training.get("settings")
    shaping = game.checked_shaping(settings.get("shaping", 0) if isinstance(settings, dict) else 0)
    agent = NetworkAgent(name, game, checkpoint.build(game, network), temperature, shaping)
    agent.files = checkpoint.files
    trained, playing = checkpoint.game.options.as_dict(), game.options.as_dict()
    if changes := [
        f"{key}={playing[key]} (trained on {trained[key]})" for key in trained if trained[key] != playing[key]
    ]:
        agent.caveat = f"{name} plays under options that it was not trained on: {', '.join(changes)}"
        warnings.warn(agent.caveat, OtherOptionsWarning, stacklevel=4)
    return agent
