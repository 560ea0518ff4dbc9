"""What a user asks of `train`: its keywords, over a settings file."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ludix.checkpoints import SETTINGS
from ludix.games import require_registered, stated_options
from ludix.importing import NetworkLike, find_function, how_to_give, import_name_of, needs_import
from ludix.learners.registry import algorithm_name
from ludix.opponents import named_opponents, require_loadable
from ludix.trainer import migrations
from ludix.trainer.config import FORMAT_VERSION, FUNCTIONS, MAX_FILE_BYTES, overridden, resolve
from ludix.trainer.folder import history_path
from ludix_core import Game
from ludix_core.checks import brief, whole_number
from ludix_core.files import PathLike, read_text, user_path


class Request(NamedTuple):
    """The options and settings that a user gave, before the network has had its say."""

    game_type: type[Game]
    values: dict[str, Any]  # each is used or refused
    defaults: dict[str, Any]  # what a run's own file says of the settings that follow from others
    network: NetworkLike | None  # as it was given; `values` has its name
    functions: dict[str, Callable[..., Any]]  # any reward and potential; `values` has their names too


def make_request(
    game: Any, given: Mapping[str, Any], config: PathLike | None, algorithm: Any = None
) -> Request:
    """Lay the values `given` over the file `config`. `algorithm` is assumed if neither names one."""
    game_type, values = stated_options(game, given)
    require_registered(game_type)
    if "algorithm" in values:
        values["algorithm"] = algorithm_name(values["algorithm"])
    functions = {
        name: find_function(name, each) for name in FUNCTIONS if (each := values.pop(name, None)) is not None
    }
    values |= {name: import_name_of(function) for name, function in functions.items()}
    if (network := values.pop("network", None)) is not None:
        from ludix.networks.choosing import network_name

        values["network"] = network_name(network)
    for name in ("opponents", "network_args"):
        if values.get(name) is None:
            values.pop(name, None)
    if config is None:
        return Request(game_type, values, {}, network, functions)

    in_file, defaults = read_settings_file(config, game_type, values, algorithm), {}
    if migrations.is_a_runs_own(in_file, game_type):
        derived = [name for name in in_file if name in ("width", "clock_drills") or name.startswith("final_")]
        defaults = {name: in_file[name] for name in in_file if name in derived or f"final_{name}" in derived}
        in_file = {name: value for name, value in in_file.items() if name not in derived}
        if "init" in values:  # which brings its own network
            in_file.pop("network", None)
        if network is not None and in_file.get("init") == first_weights_of(_settings_path(config).parent):
            del in_file["init"]  # which only stood for the network that the run was given
    try:
        stated_options(game, in_file)  # a task's options may not be contradicted
    except ValueError as error:
        raise ValueError(f"{config}: {error}") from None
    require_no_import({name: in_file[name] for name in in_file if name not in values}, config)
    return Request(game_type, overridden(in_file, values), defaults, network, functions)


def first_weights_of(folder: Path) -> str:
    """Return the `init` that stands for the network that the run in `folder` began with."""
    return str(history_path(folder.resolve(), 0))


def require_no_import(values: Mapping[str, Any], path: PathLike) -> None:
    """Refuse the `values` of the file at `path` if any of them is a user's code."""
    for what in ("network", "algorithm", *FUNCTIONS):
        if needs_import(name := values.get(what)):
            raise ValueError(f"{path} names a user's {what}, {brief(name)}: {how_to_give(what, name)}")
    if "opponents" in values:
        require_loadable(named_opponents(values["opponents"]), path)


def read_settings_file(
    path: PathLike, game_type: type[Game], overrides: Mapping[str, Any] | None = None, algorithm: Any = None
) -> dict[str, Any]:
    """Read and check a flat TOML file, or a run's. A relative `init` in it is relative to the current folder.

    It is checked against the algorithm of the `overrides` that will follow, or its own, or else `algorithm`.
    """
    values, overrides = unchecked_settings(path), overrides or {}
    try:
        version = whole_number("format_version", values.pop("format_version", FORMAT_VERSION), 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"format version {brief(version)} is newer than this Ludix reads ({FORMAT_VERSION})"
            )
        named, values = stated_options(name := values.pop("game", game_type.name), values)
        if named is not game_type:
            raise ValueError(f"these settings are for {named.name}, not {game_type.name}")
        stated_options(name, overrides)  # which may not contradict a task
        algorithm = overrides.get("algorithm", values.get("algorithm", algorithm))
        config = resolve(game_type, values if algorithm is None else values | {"algorithm": algorithm})
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    values = migrations.defaults_of_version(version, config, overrides) | values
    return config.game.options.as_dict() | values if migrations.is_a_runs_own(values, game_type) else values


def unchecked_settings(path: PathLike) -> dict[str, Any]:
    """Return the values of the TOML file at `path`, or of the run there, under their plain names."""
    text = read_text(path := _settings_path(path), MAX_FILE_BYTES)
    values: dict[str, Any] = {}
    try:
        for key, value in tomllib.loads(text).items():
            name = re.sub("[ -]", "_", key.strip().lower())
            if isinstance(value, dict) and name not in ("opponents", "network_args"):
                raise ValueError(f"settings stand at the top level, not in a table such as {brief(key)}")
            if name in values:
                raise ValueError(f"{brief(name)} is given twice")
            values[name] = value
    except RecursionError:
        raise ValueError(f"{path}: settings are plain values, and these are deeply nested") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: not valid TOML: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return values


def _settings_path(path: PathLike) -> Path:
    return user_path(path) / SETTINGS if user_path(path).is_dir() else user_path(path)
