"""All that defines a run, resolved from one flat mapping, and written back as a file or a command."""

import dataclasses
import json
import os
import re
import shlex
import tomllib
from collections.abc import Mapping
from typing import Any

import tomli_w

from ludix.agents.names import parse_name
from ludix.importing import last_name, needs_import
from ludix.learners.registry import ALGORITHMS, find_algorithm
from ludix.learners.settings import RunSettings
from ludix.opponents import named_opponents
from ludix_core import Game
from ludix_core.checks import brief, unknown
from ludix_core.options import value_type

FORMAT_VERSION = 3
MAX_FILE_BYTES = 16_384
DEFAULT_ALGORITHM = "ppo"
FUNCTIONS = ("reward", "potential")
_LENGTHS = ("minutes", "steps")
# These may differ when a run is resumed. A network may go by another name, as long as it computes the same.
_ADJUSTABLE = (*_LENGTHS, "threads", "torch_threads", "checkpoint_every", "eval_games", "device", "network")


@dataclasses.dataclass(frozen=True)
class RunConfig:
    """All that defines a run."""

    game: Game
    algorithm: str  # its name, or "module:Class"
    settings: RunSettings
    device: str
    init: str | None  # the checkpoint or run whose weights it starts from
    network: str | None  # its kind or "module:name"; None leaves it to the learner, or to `init`
    opponents: tuple[tuple[str, float], ...]  # names and weights; none for plain self-play
    network_args: dict[str, Any]
    reward: str | None  # "module:function"
    potential: str | None

    def values(self) -> dict[str, Any]:
        """Return the flat mapping that `resolve` would rebuild it from."""
        own = {
            "algorithm": self.algorithm,
            "network": self.network,
            "device": self.device,
            "init": self.init,
            "opponents": dict(self.opponents) or None,
            "network_args": self.network_args or None,
            "reward": self.reward,
            "potential": self.potential,
        }
        return self.game.options.as_dict() | self.settings.as_dict() | own

    def first_change(self, other: "RunConfig") -> tuple[str, Any, Any] | None:
        """Return the name and both values of the first difference that a run cannot survive."""
        ours, theirs = self.values(), other.values()
        for name in FUNCTIONS:  # which may have moved to another module
            ours[name], theirs[name] = (each[name] and last_name(each[name]) for each in (ours, theirs))
        fixed = (name for name in ("algorithm", *ours) if name not in _ADJUSTABLE)
        return next(((name, ours[name], theirs[name]) for name in fixed if ours[name] != theirs[name]), None)

    def as_toml(self) -> str:
        """Write it as a settings file, or raise `ValueError` if that could not be read again."""
        values = {"format_version": FORMAT_VERSION, "game": self.game.name} | self.values()
        text = tomli_w.dumps({name: value for name, value in values.items() if value is not None})
        if re.search("[\ud800-\udfff]", text) or len(text.encode()) > MAX_FILE_BYTES:
            paths = [*filter(None, [self.init]), *dict(self.opponents)]
            raise ValueError(
                f"the path {' or '.join(map(brief, paths[:4]))} cannot be written in a settings file"
            )
        return text

    def as_command(self, defaults: Mapping[str, Any]) -> str:
        """Write the command that repeats the run, given the `defaults` that its network brings."""
        usual = resolve(type(self.game), {"algorithm": self.algorithm}, defaults).values()
        given = {name: value for name, value in self.values().items() if value != usual[name]}
        # Some defaults follow other settings, as a schedule's end follows its start.
        implied = resolve(type(self.game), given | {"algorithm": self.algorithm}, defaults).values()
        implied["algorithm"] = DEFAULT_ALGORITHM
        # A run among its inputs would supply the options that the command left out.
        spelt_out = {"seed", *given, *(self.game.options.names() if self.init or self.opponents else ())}
        texts = [field.name for field in dataclasses.fields(self.game.options) if value_type(field) is str]

        words = ["ludix", "train", self.game.name]
        for name, value in self.values().items():
            flag = name.replace("_", "-")
            is_needed = value != implied[name] or name in spelt_out
            if name == "opponents":
                words += [
                    word for each, weight in self.opponents for word in ("--opponent", f"{each}={weight}")
                ]
            elif name == "network_args":
                words += [word for key in value or () for word in ("--network-arg", f"{key}={value[key]!r}")]
            elif is_needed and isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            elif is_needed and (value is not None or name in (*given, *texts)):
                words += [f"--{flag}", str(value)]
        return shlex.join(words)


def resolve(
    game_type: type[Game], values: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> RunConfig:
    """Check `values`, which mix a game's options with a run's settings. `defaults` replace the usual ones."""
    algorithm, settings_type = _algorithm_of(values)
    others = ("algorithm", "device", "init", "network", "opponents", "network_args", *FUNCTIONS)
    game, rest = game_type.with_extras(values, [*settings_type.names(), *others])
    given = {name: value for name, value in rest.items() if name not in others}

    device = str(rest.get("device", "cpu")).strip().lower()
    if not re.fullmatch(r"cpu|mps|cuda(:[0-9]{1,2})?", device):
        raise unknown("device", device, ("cpu", "cuda", "mps"))
    if not isinstance(init := rest.get("init"), str | os.PathLike | None):
        raise ValueError(f"init must be the path of a checkpoint or a run, not {brief(init)}")
    if not isinstance(network := rest.get("network"), str | None):
        raise ValueError(f'network must be a kind or "module:Class", not {brief(network)}')
    for function in FUNCTIONS:
        if rest.get(function) is not None and not needs_import(rest[function]):
            raise ValueError(
                f'{function} must be a function or "module:function", not {brief(rest[function])}'
            )
    if rest.get("potential"):
        if "shaping" not in settings_type.names() or given.get("shaping") == 0:
            raise ValueError("a potential needs the algorithm ppo, and shaping above 0")
        defaults = {**(defaults or {}), "shaping": 1.0}
    opponents = {} if rest.get("opponents") is None else named_opponents(rest["opponents"])
    return RunConfig(
        game,
        algorithm,
        settings_type.with_defaults(defaults or {}, given),
        device,
        init=name.text if (name := parse_name(init)) else None,
        network=network if network is None or needs_import(network) else network.strip().lower(),
        opponents=tuple((name, weight) for name, (weight, _) in opponents.items()),
        network_args=_plain_arguments(rest.get("network_args")),
        reward=rest.get("reward"),
        potential=rest.get("potential"),
    )


def _plain_arguments(arguments: Any) -> dict[str, Any]:
    """Return a network's `arguments` as they will be read again from a checkpoint or a settings file."""
    try:
        plain = json.loads(json.dumps({} if arguments is None else arguments, allow_nan=False))
        return tomllib.loads(tomli_w.dumps(plain))
    except (TypeError, ValueError, AttributeError, RecursionError):
        raise ValueError(
            f"network_args must map names to numbers, text, booleans or lists of them, not {brief(arguments)}"
        ) from None


def _algorithm_of(values: Mapping[str, Any]) -> tuple[str, type[RunSettings]]:
    """Return the name and the settings class of the algorithm in `values`, refusing a setting of another."""
    named, (chosen, _) = find_algorithm(values.get("algorithm", DEFAULT_ALGORITHM))
    for other, _ in ALGORITHMS.values():
        for name in other.names():
            if name in values and name not in chosen.names():
                raise ValueError(f"{name} is a setting of the algorithm {other.algorithm}, not of {named}")
    return named, chosen


def overridden(values: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """Merge `newer` into `values`. A newer length, in minutes or in steps, replaces one of either sort."""
    newer = {name: value for name, value in newer.items() if name not in _LENGTHS or value is not None}
    replaced = _LENGTHS if newer.keys() & _LENGTHS else ()
    return {name: value for name, value in values.items() if name not in replaced} | newer
