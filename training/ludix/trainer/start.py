"""Where a run starts: its own last save, another run's weights, or new ones."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from ludix.agents.names import BuiltIn, parse_name
from ludix.agents.own_options import supplied_options
from ludix.agents.pretrained import expert_checkpoint, pretrained_checkpoint
from ludix.checkpoints import SETTINGS, Checkpoint, read_checkpoint
from ludix.games import has_base_rules
from ludix.importing import NetworkLike, needs_import
from ludix.learners.drills import has_clock
from ludix.learners.registry import find_algorithm
from ludix.learners.settings import PPOSettings, TDSettings
from ludix.networks import default_kind, make_network
from ludix.networks.choosing import find_network, kind_of, require_width, width_of
from ludix.networks.modules import class_name, unwrapped
from ludix.networks.registry import NETWORKS
from ludix.networks.torch_state import seeded_torch, training_thread
from ludix.opponents import Members, load_members, weighted
from ludix.trainer import migrations
from ludix.trainer.config import RunConfig, overridden, resolve
from ludix.trainer.distributed import Ranks
from ludix.trainer.folder import SAVE, has_trained
from ludix.trainer.request import Request, first_weights_of, read_settings_file, require_no_import
from ludix_core import Game
from ludix_core.files import write_atomically

_SHIPPED = {"pretrained": pretrained_checkpoint, "expert": expert_checkpoint}


class Origin(NamedTuple):
    """All that a run's start needs from the disk. One rank reads it, and tells the others."""

    values: dict[str, Any]  # the options and settings that the files supply
    save: Checkpoint | None  # if the run is resumed
    weights: Checkpoint | None  # that save, or else the run's `init`
    tensors: dict[str, torch.Tensor]  # of the latter


class Start(NamedTuple):
    """A run that is ready for its first update, or its next."""

    config: RunConfig
    network: nn.Module
    members: Members
    origin: Origin
    device: torch.device
    functions: dict[str, Any]  # any reward and potential


def begin(request: Request, folder: Path | None, ranks: Ranks, held: contextlib.ExitStack) -> Start:
    """Resolve a new run, or the one to resume in `folder`. Torch is set up for it as long as `held` lasts."""
    origin = ranks.from_writer(lambda: _read_origin(request, folder))
    values = overridden(origin.values, request.values)
    asked = resolve(request.game_type, values, request.defaults)
    device = ranks.agreed(lambda: ranks.device(asked.device))
    held.enter_context(training_thread(device, asked.settings.torch_threads))
    digests = origin.save.training.get("opponent_digests") if origin.save else None
    with seeded_torch(asked.settings.seed, device):
        network = _build_network(request, origin, asked, values)
        members = load_members(
            values.get("opponents"), asked.game, digests if isinstance(digests, dict) else {}
        )

    if getattr(unwrapped(network), "knows_the_rules", False) and not has_base_rules(asked.game):
        raise ValueError(
            f"{class_name(network)} has the stock rules built in, and {asked.game.name} has others"
        )
    defaults = network_defaults(network, asked) | request.defaults
    if not origin.save:  # whose settings are all decided
        require_width(network, asked.settings.width if "width" in request.values else None)
        defaults["width"] = width_of(network) or asked.settings.width
        defaults |= _drills_beside(members, asked, request)
    config = resolve(request.game_type, values, defaults)
    if config.network is None and isinstance(config.settings, PPOSettings | TDSettings):
        config = dataclasses.replace(config, network=kind_of(type(network)))  # the default may change one day
    return Start(config, network, members, origin, device, request.functions)


def record_start(start: Start, request: Request, folder: Path, ranks: Ranks) -> Start:
    """Write the settings file that repeats the run, unless it says that already, perhaps with comments.

    An instance of a kind has weights and settings of its own, so its first checkpoint becomes the `init`.
    """
    config, path = start.config, folder / SETTINGS
    is_instance = isinstance(request.network, nn.Module) and not needs_import(config.network)
    if is_instance and start.origin.weights is None:
        config = dataclasses.replace(config, init=first_weights_of(folder))
    if ranks.writes:
        recorded = read_settings_file(path, request.game_type) if path.exists() else {}
        is_complete = migrations.is_a_runs_own(recorded, request.game_type)
        if not is_complete or resolve(request.game_type, recorded) != config:
            write_atomically(path, config.as_toml().encode())
    return start._replace(config=config)


def _read_origin(request: Request, folder: Path | None) -> Origin:
    """Read the run in `folder` if it is to be resumed, or else what `init` and the opponents supply."""
    game_type, given = request.game_type, request.values
    if folder and (folder / SETTINGS).exists():
        save = read_checkpoint(folder / SAVE) if (folder / SAVE).exists() else None
        values = _recorded_values(request, folder, save)
        if save:
            return Origin(values, save, save, save.tensors())
        if has_trained(folder):
            raise ValueError(
                f"{folder} has lost its {SAVE} and cannot resume: "
                "start another run from its weights with --init"
            )
    else:
        agents = [given.get("init"), *(source for source, _ in weighted(given.get("opponents", [])))]
        values = supplied_options(game_type, given, agents)
    config = resolve(game_type, overridden(values, given))
    weights = _init_checkpoint(config)
    if weights and weights.network_args:
        values = {"network_args": weights.network_args} | values
    return Origin(values, None, weights, weights.tensors() if weights else {})


def _recorded_values(request: Request, folder: Path, save: Checkpoint | None) -> dict[str, Any]:
    """Read a run's settings file, and refuse it or the `request` if either would change the run."""
    game_type, given, path = request.game_type, request.defaults | request.values, folder / SETTINGS
    recorded = read_settings_file(path, game_type, {"init": folder} if save else {})
    supplied = [*given, "network"] if save else given  # a save says itself which network it needs
    require_no_import({name: value for name, value in recorded.items() if name not in supplied}, path)
    in_file = resolve(game_type, recorded)
    if find_algorithm(given.get("algorithm", in_file.algorithm))[0] != in_file.algorithm:
        raise ValueError(f"the run uses {in_file.algorithm}, and cannot resume with another algorithm")
    if change := in_file.first_change(resolve(game_type, overridden(recorded, given))):
        raise ValueError(
            "the run has {}={} and cannot resume with {}: start another from it with init".format(*change)
        )
    if save is None:
        return recorded
    save.require_game(in_file.game)
    try:
        settings = {"init": in_file.init} | migrations.saved_settings(save)
        saved = resolve(game_type, save.game.options.as_dict() | settings)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{save.path} is damaged: {error}") from None
    if change := saved.first_change(in_file):
        name, old, new = change
        raise ValueError(
            f"the run was saved with {name}={old}, but {path} now gives {new}: "
            "change it back, or start another run from this one with --init"
        )
    return in_file.values()


def _init_checkpoint(config: RunConfig) -> Checkpoint | None:
    if config.init is None:
        return None
    if not isinstance(parse_name(config.init), BuiltIn):
        return read_checkpoint(config.init)
    if config.init not in _SHIPPED:
        raise ValueError(
            f"init takes pretrained, expert, a run or a checkpoint, not the built-in agent {config.init!r}: "
            f"a folder of that name is ./{config.init}"
        )
    return _SHIPPED[config.init](config.game)


def _drills_beside(members: Members, config: RunConfig, request: Request) -> dict[str, float]:
    """TD's drills change the real clock, so there are none beside an opponent that may read the history."""
    remembering = [name for name, (_, agent) in members.items() if agent and agent.may_remember]
    if not (isinstance(config.settings, TDSettings) and has_clock(config.game) and remembering):
        return {}
    if request.values.get("clock_drills"):
        raise ValueError(
            f"td's clock_drills would falsify the history that {remembering[0]} may read: give 0"
        )
    return {"clock_drills": 0.0}


def network_defaults(network: Any, config: RunConfig) -> dict[str, Any]:
    """Return the defaults that `network`, a module or its class, brings to the run's algorithm."""
    is_ppo = isinstance(config.settings, PPOSettings)
    defaults = dict(getattr(unwrapped(network), "ppo_defaults", {})) if is_ppo else {}
    if type(config.game).potential is Game.potential:  # as in a variant that has lost its parent's
        defaults.pop("shaping", None)
    return defaults


def default_settings(game: Game, algorithm: str, network: NetworkLike | None = None) -> dict[str, Any]:
    """Return the settings of a run that is given nothing but its `game`, `algorithm` and `network`."""
    values = game.options.as_dict() | {"algorithm": algorithm}
    network_type = find_network(network or default_kind(game))
    defaults = network_defaults(network_type, resolve(type(game), values))
    return resolve(type(game), values, defaults).settings.as_dict()


def _build_network(request: Request, origin: Origin, config: RunConfig, values: dict[str, Any]) -> nn.Module:
    source = request.network
    if source is None and not needs_import(config.network):  # a file never causes an import
        source = config.network
    if isinstance(source, nn.Module) and request.values.get("network_args"):
        raise ValueError("network_args are for a constructor, and this network is an instance already")
    if origin.weights:
        training = origin.weights.training | {"network_args": config.network_args}
        network = dataclasses.replace(origin.weights, training=training).build(
            config.game, source, origin.tensors
        )
        keeps_frozen = origin.save or request.network is None  # a network that is given anew says for itself
        frozen = origin.weights.training.get("frozen") if keeps_frozen else None
        for name, parameter in unwrapped(network).named_parameters():
            if isinstance(frozen, list) and name in frozen:
                parameter.requires_grad_(False)
        return network
    width = config.settings.width if "width" in (*values, *request.defaults) else None
    if source is None:
        is_ppo = isinstance(config.settings, PPOSettings)
        defaults = network_defaults(NETWORKS[default_kind(config.game)], config) if is_ppo else {}
        settings = resolve(request.game_type, values, defaults | request.defaults).settings
        network = find_algorithm(config.algorithm)[1].learner_type().new_network(config.game, settings)
        if not config.network_args:
            return network
        source = type(network)
    return make_network(
        source, config.game, width if kind_of(find_network(source)) else None, config.network_args
    )
