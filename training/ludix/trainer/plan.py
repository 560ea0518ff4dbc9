"""All that defines a run, from keywords, flags and TOML files."""

import dataclasses
import itertools
import json
import os
import re
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import tomli_w

from ludix.agents.names import parse_name
from ludix.checkpoints import SETTINGS, Checkpoint
from ludix.games import stated_options
from ludix.importing import how_to_give_network
from ludix.learners.opponents import named_opponents, require_loadable
from ludix.learners.registry import ALGORITHMS
from ludix.learners.settings import PPOSettings, RunSettings
from ludix_core import Game
from ludix_core.checks import brief, known_name, unknown, whole_number
from ludix_core.files import PathLike, read_text, user_path
from ludix_core.options import value_type

FORMAT_VERSION = 3
LARGEST_FILE = 16_384
DEFAULT_ALGORITHM = "ppo"
# These may differ when a run is resumed. A network may go by another name, as long as the weights fit it.
_ADJUSTABLE = ("minutes", "steps", "threads", "checkpoint_every", "eval_games", "device", "init", "network")


@dataclasses.dataclass(frozen=True)
class Plan:
    """All that defines a run: the game, the settings, the device, the network and the opponents."""

    game: Game
    settings: RunSettings
    device: str = "cpu"
    init: str | None = None  # the checkpoint or run whose weights it starts from
    network: str | None = None  # its kind or "module:name"; None for the default, or for that of `init`
    opponents: tuple[tuple[str, float], ...] = ()  # names and weights; none for plain self-play
    # The settings that nobody gave, until `suited_to` lets the network decide them; and its own defaults.
    undecided: frozenset[str] = dataclasses.field(default=frozenset(), compare=False)
    network_defaults: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, game_type: type[Game], values: Mapping[str, Any]) -> Self:
        """Make a plan from `values`, which mix the game's options with the run's settings."""
        settings_type = _settings_type(values)
        game, rest = game_type.with_extras(
            values, [*settings_type.names(), "algorithm", "device", "init", "network", "opponents"]
        )
        rest.pop("algorithm", None)
        device, init = str(rest.pop("device", "cpu")).strip().lower(), rest.pop("init", None)
        if not re.fullmatch(r"cpu|mps|cuda(:[0-9]{1,2})?", device):
            raise unknown("device", device, ("cpu", "cuda", "mps"))
        if not isinstance(init, str | os.PathLike | None):
            raise ValueError(f"init must be the path of a checkpoint or a run, not {brief(init)}")
        if not isinstance(network := rest.pop("network", None), str | None):
            raise ValueError(f'network must be a kind or "module:Class", not {brief(network)}')
        opponents = rest.pop("opponents", None)
        named = {} if opponents is None else named_opponents(opponents)
        weights = tuple((name, weight) for name, (weight, _) in named.items())
        init = name.text if (name := parse_name(init)) else None
        undecided = frozenset(settings_type.names() - rest.keys())
        return cls(game, settings_type.with_defaults({}, rest), device, init, network, weights, undecided)

    def suited_to(self, network: Any) -> Self:
        """Return the plan with the defaults that `network`, a module or its class, brings to PPO."""
        own = getattr(network, "ppo_defaults", {}) if isinstance(self.settings, PPOSettings) else {}
        given = {name: value for name, value in self.settings.as_dict().items() if name not in self.undecided}
        settings = self.settings.with_defaults(own, given)
        return dataclasses.replace(self, settings=settings, undecided=frozenset(), network_defaults=own)

    @property
    def kind(self) -> str | None:
        """Its network if that is a kind, and so can be built with no import."""
        return None if _needs_import(self.network) else self.network

    def with_settings(self, **changes: Any) -> Self:
        """Return the plan with these `changes` to its settings."""
        return dataclasses.replace(self, settings=dataclasses.replace(self.settings, **changes))

    def values(self) -> dict[str, Any]:
        """Return the one flat mapping that `of` would rebuild the plan from."""
        own = {
            "algorithm": self.settings.algorithm,
            "network": self.network,
            "device": self.device,
            "init": self.init,
            "opponents": dict(self.opponents) or None,
        }
        return self.game.options.as_dict() | self.settings.as_dict() | own

    def _decided_values(self) -> dict[str, Any]:
        return {name: value for name, value in self.values().items() if name not in self.undecided}

    def resumed_with(self, given: Mapping[str, Any]) -> Self:
        """Return the plan with the values `given`, refusing any that may not change in mid-run."""
        if "algorithm" in given and _settings_type(given) is not type(self.settings):
            raise ValueError(
                f"the run uses {self.settings.algorithm}, and cannot resume with another algorithm"
            )
        changed = self.of(type(self.game), overridden(self._decided_values(), given))
        if change := self._first_change(changed):
            raise ValueError(
                "the run has {}={} and cannot resume with {}: start another from it with init".format(*change)
            )
        return changed

    def require_same_run(self, save: Checkpoint, settings_file: Path) -> None:
        """Raise `ValueError` if the plan, read from `settings_file`, is not the one that made `save`."""
        save.require_game(self.game)
        try:
            settings = save.training.get("settings") or _settings_of_first_release(save)
            saved = self.of(type(self.game), save.game.options.as_dict() | settings)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{save.path} is damaged: {error}") from None
        if change := saved._first_change(self):
            name, old, new = change
            raise ValueError(
                f"the run was saved with {name}={old}, but {settings_file} now gives {new}: "
                "change it back, or start another run from this one with --init"
            )

    def _first_change(self, other: Self) -> tuple[str, Any, Any] | None:
        """Return the name and both values of the first difference that a run cannot survive."""
        ours, theirs = self.values(), other.values()
        fixed = (name for name in ("algorithm", *ours) if name not in _ADJUSTABLE)
        return next(((name, ours[name], theirs[name]) for name in fixed if ours[name] != theirs[name]), None)

    def as_toml(self) -> str:
        """Write the plan as a settings file, or raise `ValueError` if it could not be read again."""
        values = {"format_version": FORMAT_VERSION, "game": self.game.name} | self._decided_values()
        text = tomli_w.dumps({name: value for name, value in values.items() if value is not None})
        if re.search("[\ud800-\udfff]", text) or len(text.encode()) > LARGEST_FILE:
            paths = [*filter(None, [self.init]), *dict(self.opponents)]
            raise ValueError(
                f"the path {' or '.join(map(brief, paths[:4]))} cannot be written in a settings file"
            )
        return text

    def as_command(self) -> str:
        """Write the command that repeats the run."""
        usual = self.of(type(self.game), {"algorithm": self.settings.algorithm}).values()
        usual |= self.network_defaults
        usual["algorithm"], words = DEFAULT_ALGORITHM, ["ludix", "train", self.game.name]
        # A run among its inputs would supply the options that the command left out.
        spelt_out = {"seed", *(self.game.options.names() if self.init or self.opponents else ())}
        texts = [field.name for field in dataclasses.fields(self.game.options) if value_type(field) is str]
        for name, value in self.values().items():
            if name == "opponents":
                words += [
                    word for each, weight in self.opponents for word in ("--opponent", f"{each}={weight}")
                ]
            elif value != usual[name] or (name in spelt_out and (value is not None or name in texts)):
                flag = "--" + "no-" * (value is False) + name.replace("_", "-")
                words += [flag] if isinstance(value, bool) else [flag, str(value)]
        return shlex.join(words)


def _settings_of_first_release(save: Checkpoint) -> dict[str, Any]:
    """Version 0.1.0 saved only its command, which gives each setting that is not the default as a number."""
    words = shlex.split(str(save.training.get("command")))
    given = {
        flag[2:].replace("-", "_"): value for flag, value in itertools.pairwise(words) if flag[:2] == "--"
    }
    return {name: json.loads(given[name]) for name in PPOSettings.names() if name in given} | {
        "clock_drills": 0
    }


def _settings_type(values: Mapping[str, Any]) -> type[RunSettings]:
    """Return the settings class of the algorithm in `values`, refusing a setting of another."""
    named = known_name("algorithm", values.get("algorithm", DEFAULT_ALGORITHM), ALGORITHMS)
    chosen = ALGORITHMS[named].settings_type
    for other, _ in ALGORITHMS.values():
        for name in other.names():
            if name in values and name not in chosen.names():
                raise ValueError(
                    f"{name} is a setting of the algorithm {other.algorithm}, not of {chosen.algorithm}"
                )
    return chosen


def _needs_import(network: str | None) -> bool:
    """Tell a user's network from a kind. It is wider than `is_import_name`, which a lambda's name fails."""
    return ":" in (network or "")


def require_no_import(values: Mapping[str, Any], path: PathLike) -> None:
    """Refuse the `values` from the settings file at `path` if their network would have to be imported."""
    if _needs_import(name := values.get("network")):
        raise ValueError(f"{path} names a user's network, {brief(name)}: {how_to_give_network(name)}")


def require_plain_opponents(values: Mapping[str, Any], path: PathLike) -> None:
    """Refuse the `values` of the settings file at `path` if an opponent is more than a name or a path."""
    if "opponents" in values:
        require_loadable(named_opponents(values["opponents"]), path)


def require_agreement(game: Any, values: Mapping[str, Any], path: PathLike) -> None:
    """Refuse the `values` of the settings file at `path` if `game` is a task that they contradict."""
    try:
        stated_options(game, values)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def overridden(values: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """Merge `newer` into `values`. A newer length, in minutes or in steps, replaces one of either sort."""
    lengths = ("minutes", "steps")
    newer = {name: value for name, value in newer.items() if name not in lengths or value is not None}
    replaced = lengths if newer.keys() & lengths else ()
    return {name: value for name, value in values.items() if name not in replaced} | newer


def read_settings_file(
    path: PathLike, game_type: type[Game], overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Read and check a flat TOML file, or a run's. A relative `init` in it is relative to the current folder.

    Its settings are checked against the algorithm among the `overrides` that will follow, if there is one.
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
        algorithm = overrides.get("algorithm")
        plan = Plan.of(game_type, values if algorithm is None else values | {"algorithm": algorithm})
        if isinstance(plan.settings, PPOSettings):
            values = _defaults_of_version(version, plan.game, {**values, **overrides}) | values
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return plan.game.options.as_dict() | values if is_a_runs_own(values, game_type) else values


def _defaults_of_version(version: int, game: Game, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return what PPO took for the values that a file of this `version` left out, where that has changed."""
    then: dict[str, Any] = {}
    if version <= 2:
        then["threads"] = 1
        if given.get("network") == "cnn":  # it brought no settings of its own
            usual = PPOSettings().as_dict().items()
            then = {name: value for name, value in usual if value is not None and name != "width"} | then
        elif game.name == "symbolix" and not (given.get("network") or given.get("init")):
            then["network"] = "symbolix_lines"
    if version == 1:
        then["clock_drills"] = 0.0
    return then


def is_a_runs_own(values: Mapping[str, Any], game_type: type[Game]) -> bool:
    """Tell a file that a run wrote, which has all that TOML can say, from one that lists a user's choices."""
    defaults = game_type.options_type().as_dict() | RunSettings().as_dict()
    defaults.pop("board", None)  # which runs of format 2 did not have
    return all(name in values for name, default in defaults.items() if default is not None)


def unchecked_settings(path: PathLike) -> dict[str, Any]:
    """Return the values of the TOML file at `path`, or of the run there, under their plain names."""
    path = user_path(path) / SETTINGS if user_path(path).is_dir() else path
    text = read_text(path, LARGEST_FILE)
    values: dict[str, Any] = {}
    try:
        for key, value in _parse_toml(text).items():
            name = re.sub("[ -]", "_", key.strip().lower())
            if isinstance(value, dict) and name != "opponents":
                raise ValueError(f"settings stand at the top level, not in a table such as {brief(key)}")
            if name in values:
                raise ValueError(f"{brief(name)} is given twice")
            values[name] = value
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return values


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("settings are plain values, and these are deeply nested") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
