"""From an agent's name to the agent."""

import contextlib
import functools
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ludix.agents.adapting import adapt
from ludix.agents.base import Agent
from ludix.agents.names import (
    PAST,
    SELF,
    AgentName,
    BuiltIn,
    Imported,
    Saved,
    Search,
    checkpoint_behind,
    exists,
    is_onnx,
    network_behind,
    parse_name,
)
from ludix.agents.own_options import OtherOptionsWarning, caveat_for, game_for
from ludix.agents.perfect import PerfectAgent, has_solver
from ludix.agents.pretrained import expert_checkpoint, master_simulations, pretrained_checkpoint
from ludix.agents.scripted import Bot, RandomAgent, bot_names
from ludix.agents.searching import SearchAgent
from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.games import GAMES, game_of
from ludix.importing import NetworkLike, import_object
from ludix_core import Game
from ludix_core.checks import brief, real_number, unknown
from ludix_core.search.evaluators import heuristics_of


def load_agent(
    name: Any,
    env: Any,
    *,
    temperature: float = 0.0,
    seed: int | None = None,
    network: NetworkLike | None = None,
) -> Agent:
    """Load an agent by its name, or wrap an object of your own as one.

    Args:
        name: A built-in agent's name, a run's folder, a checkpoint, an ONNX file or "module:name". It may
            also be a function `f(observations, masks) -> probabilities`, a torch network, a
            Stable-Baselines3 model, an OpenSpiel bot or policy, or an `Agent`.
        env: What it is to play: an environment, a batch, a `Game` or a game's name. With a name, a run or a
            checkpoint plays under its own options.
        temperature: Above 0, a network samples its actions instead of playing the most likely one. An `Agent`
            is copied for that, and at 0 keeps its own.
        seed: The seed of the RNG that its `act` uses.
        network: For a run or a checkpoint of a network of your own: its class, "module:Class", or an
            instance to load the weights into. Any other agent refuses it.
    """
    game = game_for(env, {}, [name]) if isinstance(env, str) else game_of(env)
    temperature = real_number("temperature", temperature, 0, 1_000_000)
    if network is not None and checkpoint_behind(name) is None:
        _refuse_network([name])
    if (parsed := parse_name(name)) is None:
        agent = adapt(name, getattr(name, "__name__", type(name).__name__), game)
    else:
        agent = _named(parsed, game, network)
    if temperature:
        agent = agent.with_temperature(temperature)
    if seed is not None:
        agent.seed(seed)
    return agent


def load_agents(
    sources: Sequence[Any], game: Game, temperature: float, network: NetworkLike | None
) -> list[Agent]:
    """Load each of `sources`. Those that need `network` get a copy each."""
    return [
        load_agent(source, game, temperature=temperature, network=share)
        for source, share in zip(sources, share_network(network, sources), strict=True)
    ]


def require_sampling(agents: Sequence[Agent], temperature: float | None) -> None:
    """Refuse a `temperature` that none of the loaded `agents` has a use for."""
    if temperature and not any(agent.temperature for agent in agents):
        names = " or ".join(brief(agent.name) for agent in agents[:4])
        raise ValueError(f"temperature makes a network sample, and cannot be used by {names}")


@functools.cache
def ladder(game: Game) -> tuple[str, ...]:
    """Name the built-in agents that can play `game`, roughly from the weakest to the strongest."""
    names = ["random", *bot_names(game)]
    with contextlib.suppress(ValueError):
        heuristics_of(game)
        names.append("search")
    with contextlib.suppress(ValueError):
        has_own_expert = expert_checkpoint(game).files != pretrained_checkpoint(game).files
        names += ["pretrained", "expert", "master"] if has_own_expert else ["pretrained", "master"]
    return (*names, "perfect") if has_solver(game) else tuple(names)


def share_network(network: NetworkLike | None, sources: Sequence[Any]) -> list[NetworkLike | None]:
    """Return the `network` with which to load each of the agents `sources`: a copy, or None if it has no use.

    A network that none of them can use is refused.
    """
    if network is None:
        return [None] * len(sources)
    from ludix.networks.choosing import find_network
    from ludix.networks.modules import copy_of

    checkpoints, found = [checkpoint_behind(source) for source in sources], find_network(network)
    if not any(checkpoints):
        _refuse_network(sources)
    takers = [each is not None and each.suits(found) for each in checkpoints]
    # If it suits none by its kind, a function may still make what they hold, and loading will tell.
    return [copy_of(found) if takes else None for takes in (takers if any(takers) else checkpoints)]


def _refuse_network(sources: Sequence[Any]) -> NoReturn:
    for name in map(network_behind, sources):
        if isinstance(name, Saved) and _looks_like_path(name) and not exists(name.text):
            raise _nothing_at(name)  # a mistyped path is the likelier mistake
    named = [source if isinstance(source, str | os.PathLike) else type(source).__name__ for source in sources]
    raise ValueError(
        "network is for the weights of a run or a checkpoint, "
        f"and cannot be used by {' or '.join(brief(os.fspath(name)) for name in named[:4])}"
    )


def _looks_like_path(name: Saved) -> bool:
    return bool(re.search(r"[/\\.]", name.text))


def _nothing_at(name: Saved) -> ValueError:
    return ValueError(f"there is no checkpoint or run's folder at {name.text}")


def _named(name: AgentName, game: Game, network: NetworkLike | None) -> Agent:
    match name:
        case BuiltIn(word):
            return _built_in(word, game)
        case Search(text, budget, guide):
            return SearchAgent(text, game, budget, _named(guide, game, network) if guide else None)
        case Imported(text):
            agent = adapt(import_object("agent", text), text, game)
            if file := getattr(sys.modules[text.partition(":")[0]], "__file__", None):
                agent.files = (*agent.files, Path(file))
            return agent
        case Saved(path) if exists(path) and is_onnx(path):
            from ludix.agents.onnx import OnnxAgent

            return _labelled(exported := OnnxAgent(path, game), exported.training)
        case Saved(path) if exists(path):
            return _of_checkpoint(path, read_checkpoint(path), game, network)
        case Saved() if _looks_like_path(name):
            raise _nothing_at(name)
    built_in = ["random", *bot_names(game), "perfect", "search", "pretrained", "expert", "master"]
    raise ValueError(f"{unknown('agent', name.text, built_in)}, or the path of a run or a checkpoint")


def _built_in(word: str, game: Game) -> Agent:
    match word:
        case "random":
            return RandomAgent(word, game)
        case "perfect":
            return PerfectAgent(word, game)
        case "search":
            return SearchAgent(word, game)
        case "pretrained":
            return _of_checkpoint(word, pretrained_checkpoint(game), game, None)
        case "expert" | "master":
            expert = _of_checkpoint(word, expert_checkpoint(game), game, None)
            return expert if word == "expert" else SearchAgent(word, game, master_simulations(game), expert)
    if word in bot_names(game):
        return Bot(word, game)
    if word in (SELF, PAST):
        raise ValueError(f"{word!r} is an opponent only in train: a folder of that name is ./{word}")
    owner = next(other for other in GAMES.values() if other.bots and word in other.bots.NAMES)
    raise ValueError(f"the agent {word!r} plays {owner.name}, not {game.name}")


def under_search(agent: Agent) -> SearchAgent:
    """Return `agent` if it searches with a guide, and else a search under it with the budget of `master`."""
    if isinstance(agent, SearchAgent) and agent.guide:
        return agent
    simulations = master_simulations(agent.game)
    return SearchAgent(f"search:{simulations}:{agent.name}", agent.game, simulations, agent)


def _of_checkpoint(name: str, checkpoint: Checkpoint, game: Game, network: NetworkLike | None) -> Agent:
    checkpoint.require_game(game)
    from ludix.agents.network import OWN_REWARDS
    from ludix.agents.recurrent import network_agent

    settings = found if isinstance(found := checkpoint.training.get("settings"), dict) else {}
    has_own_rewards = bool(settings.get("reward") or settings.get("potential"))
    shaping = 0 if has_own_rewards else checkpoint.game.checked_shaping(settings.get("shaping", 0))
    agent = network_agent(name, game, checkpoint.build(game, network), shaping=shaping)
    agent.why_no_values = OWN_REWARDS.format(name) if has_own_rewards else ""
    agent.files, agent.trained_on = checkpoint.files, checkpoint.game
    is_stated = checkpoint.training["steps"] or settings  # outside a run, 0 means that nobody said
    return _labelled(agent, checkpoint.training if is_stated else {})


def _labelled(agent: Agent, training: dict[str, Any]) -> Agent:
    """Give `agent` the steps of its `training`, and warn if it was trained under other options."""
    agent.training_steps = training.get("steps")
    match training:
        case {"started_from": {"steps": int(steps)}}:
            agent.init_steps = steps
    agent.caveat = caveat_for(agent.name, agent.trained_on, agent.game)
    if agent.caveat:
        warnings.warn(agent.caveat, OtherOptionsWarning, stacklevel=5)
    return agent
