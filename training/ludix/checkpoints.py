"""Checkpoints: safetensors files whose metadata says what the weights are for. Nothing is unpickled."""

import contextlib
import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors

from ludix.games import GAMES, find_game, game_of, have_same_base, require_registered
from ludix.importing import NetworkLike, how_to_give, import_name_of, is_import_name, last_name
from ludix.version import __version__
from ludix_core import Game
from ludix_core.checks import brief, keyed, listed, real_number, whole_number
from ludix_core.files import PathLike, parse_json, user_path, write_atomically

if TYPE_CHECKING:
    import torch

FORMAT, VERSION = "ludix-checkpoint", 1
LATEST, BEST, HISTORY = "latest.safetensors", "best.safetensors", "checkpoints"
SETTINGS, METRICS = "settings.toml", "metrics.jsonl"
CUSTOM = "custom"  # the kind of any network that is not registered
LONGEST_HEADER = 2**20
# Files of 0.2.0 and before name these in place of the class inside them.
_PARALLEL = ("DataParallel", "DistributedDataParallel")
_WRAPPERS = (
    *_PARALLEL,
    "OptimizedModule",
    "RecursiveScriptModule",
    "TopLevelTracedModule",
    "GraphModuleImpl",
)
_ON_PURPOSE = (
    "To move weights on purpose, call network.load_state_dict(ludix.read_checkpoint(path).tensors())"
)


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """The checked metadata of a checkpoint file. Reading it needs no torch. It also serves as its path.

    Attributes:
        path: The file.
        game: The game and the options that it was trained on.
        network: The network's `kind`, with a registered one's settings or a custom one's `class`.
        training: How it was made: `command`, `seed`, `steps`, `seconds` and more.
        ludix_version: The version of Ludix that wrote it, or None for 0.1.0.
        network_class: The network's class as "module:Class", if the file says. It is never imported.
        extra_state: The entries of the network's `state_dict` that are not tensors.
        probe: The network's outputs on a few fixed positions, if the file has them.
    """

    path: Path
    game: Game
    network: dict[str, Any]
    training: dict[str, Any]
    ludix_version: str | None = None
    network_class: str | None = None
    extra_state: dict[str, Any] = dataclasses.field(default_factory=dict)
    probe: dict[str, Any] | None = dataclasses.field(default=None, repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def files(self) -> tuple[Path, ...]:
        """Its file and, if that is the latest of a run, the files that make the run."""
        return run_files(self.path.parent) if self.path.name == LATEST else (self.path,)

    @property
    def network_args(self) -> dict[str, Any]:
        """The keywords that its network's constructor was given."""
        return self.training.get("network_args", {})

    def require_game(self, game: Game) -> None:
        """Raise `ValueError` unless it is a checkpoint of `game`, or of a variant that fits it."""
        require_same_game(self.path, self.game, game)

    def tensors(self) -> dict[str, "torch.Tensor"]:
        """Read all the file's tensors, by name."""
        from safetensors.torch import load

        try:
            return load(self.path.read_bytes())
        except (safetensors.SafetensorError, KeyError) as error:
            raise ValueError(f"{self.path} is truncated or damaged ({error})") from None

    def build(
        self,
        game: Game | None = None,
        network: NetworkLike | None = None,
        tensors: "dict[str, torch.Tensor] | None" = None,
    ) -> "torch.nn.Module":
        """Return the network with its weights. One that computes something else with them is refused.

        Args:
            game: The game that it is to play. By default it is the one that it was trained on.
            network: The network, which a custom one needs, in any form that `make_network` takes. An instance
                gets the weights itself.
            tensors: The result of `tensors`, if the file has been read already.
        """
        import torch

        from ludix.networks.choosing import find_network
        from ludix.networks.torch_state import torch_threads

        game = game or self.game
        self.require_game(game)
        source = None if network is None else find_network(network)
        if game != self.game and self.probe and isinstance(source, type):
            self.build(
                self.game, source, tensors
            )  # the probe holds only under the options that it was taken in
        with torch.random.fork_rng(devices=[]), torch_threads(1):  # first weights must not use up the RNG
            built = self._new_network(game, source)
            self._load_weights(built, tensors or self.tensors())
            if game == self.game:
                self._require_same_outputs(built)
        return built

    def _load_weights(self, network: "torch.nn.Module", tensors: "dict[str, torch.Tensor]") -> None:
        import torch

        from ludix.networks.modules import unwrapped

        inner, stored = unwrapped(network), self._weights(tensors)
        wanted = inner.state_dict()
        names = {_stored_name(name): name for name in wanted}
        for name in sorted(stored.keys() | names.keys()):
            if name not in stored or name not in names or _form(stored[name]) != _form(wanted[names[name]]):
                raise ValueError(
                    f"{self.path} does not fit the network under these options, at {brief(name)}"
                )
        _require_finite(self.path, inner, weights := {names[name]: stored[name] for name in stored})
        sparse = (
            name for name, own in wanted.items() if getattr(own, "layout", torch.strided) != torch.strided
        )
        inner.load_state_dict(
            weights | {name: weights[name].to_sparse(layout=wanted[name].layout) for name in sparse}
        )

    def _require_same_outputs(self, network: "torch.nn.Module") -> None:
        from ludix.networks.modules import class_name
        from ludix.networks.probe import matches_probe

        if self.probe and not matches_probe(network, self.game, self.probe):
            raise ValueError(
                f"with the weights in {self.path}, this {class_name(network)} gives other outputs than the "
                f"one that saved them: give it the same code and the same arguments. {_ON_PURPOSE}"
            )

    def _weights(self, tensors: "dict[str, torch.Tensor]") -> dict[str, Any]:
        prefix = "module." if self.network.get("class") in _PARALLEL else ""
        weights = {name: tensor for name, tensor in tensors.items() if "/" not in name}
        return {_stored_name(name).removeprefix(prefix): weights[name] for name in weights} | self.extra_state

    def suits(self, network: NetworkLike) -> bool:
        """Tell whether its weights are for `network`: it is of a user's network, or of that very kind."""
        from ludix.networks.choosing import find_network, network_name

        return self.network["kind"] == network_name(find_network(network)) or not self._is_of_known_kind()

    def _is_of_known_kind(self) -> bool:
        from ludix.networks.registry import NETWORKS

        return isinstance(self.network["kind"], str) and self.network["kind"].strip().lower() in NETWORKS

    def _new_network(self, game: Game, source: NetworkLike | None) -> "torch.nn.Module":
        import torch

        from ludix.networks.choosing import kind_of, make_network
        from ludix.networks.registry import network_of_kind

        settings = dict(self.network)
        kind, given_kind = settings.pop("kind"), kind_of(source)
        if source is not None and (kind == CUSTOM or not given_kind):
            keywords = {} if isinstance(source, torch.nn.Module) else self.network_args
            return self._of_its_class(make_network(source, game, network_args=keywords))
        if given_kind and given_kind != kind:
            raise ValueError(f"{self.path} holds the network {brief(kind)}, not {given_kind!r}")
        if not self._is_of_known_kind() and (kind == CUSTOM or self.network_class):
            # The name that its run was given comes first, since it may be of a function.
            named = next(filter(is_import_name, (self.training.get("network"), self.network_class)), None)
            raise ValueError(
                f"{self.path} holds weights for a user's network, {brief(settings.get('class', kind))}: "
                + how_to_give("network", named)
            )
        try:
            return network_of_kind(game, kind, settings | self.network_args)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    def _of_its_class(self, network: "torch.nn.Module") -> "torch.nn.Module":
        """Refuse a `network` of another class, in which weights of the right shapes would play otherwise."""
        from ludix.networks.modules import class_name, unwrapped

        kind, inner = self.network["kind"], unwrapped(network)
        if kind == CUSTOM:  # a class may move to another module, or into a function
            saved, given = last_name(self.network.get("class")), last_name(class_name(inner))
            is_same = saved == given or saved in _WRAPPERS
        else:
            is_same = vars(type(inner)).get("kind") == kind
        if not is_same:
            held = self.network_class or self.network.get("class") if kind == CUSTOM else kind
            raise ValueError(
                f"{self.path} holds the network {brief(held)}, not {import_name_of(inner)!r}. {_ON_PURPOSE}"
            )
        return network


def require_same_game(path: Path, trained_on: Game, game: Game) -> None:
    """Raise `ValueError` unless the file at `path`, which was `trained_on` one game, fits `game`."""
    if not have_same_base(game, trained_on):
        raise ValueError(f"{path} is a checkpoint of {trained_on.name}, not of {game.name}")


def _stored_name(name: str) -> str:
    """Return a weight's name without what `torch.compile` adds to it, and without the slash of an extra."""
    return name.replace("_orig_mod.", "").replace("/", "\\")


def _form(value: Any) -> Any:
    return (tuple(value.shape), value.is_floating_point()) if hasattr(value, "shape") else None


def run_files(folder: Path) -> tuple[Path, ...]:
    """List the files in a run's `folder` that could not be made again."""
    weights = (*folder.glob("*.safetensors"), *(folder / HISTORY).glob("*.safetensors"))
    return (*weights, folder / SETTINGS, folder / METRICS)


def read_checkpoint(path: PathLike) -> Checkpoint:
    """Read the metadata of the checkpoint at `path`. A run's folder stands for its latest one."""
    path = user_path(path)
    if path.is_dir():
        if not (path / LATEST).is_file():
            raise ValueError(f"{path} is not a run's folder: it has no {LATEST}")
        path /= LATEST
    return _checked(path, _read_metadata(path))


def _checked(path: Path, metadata: dict[str, str]) -> Checkpoint:
    if metadata.get("format") != FORMAT:
        raise ValueError(f"{path} is a safetensors file, but not a Ludix checkpoint")
    try:
        version = whole_number("the format version", parse_json(metadata.get("version", "null")), 1)
        if version > VERSION:
            raise ValueError(
                f"format version {brief(version)} is newer than this Ludix reads ({VERSION}): upgrade it"
            )
        (game, training), network = read_origin(metadata), parse_json(metadata.get("network", "null"))
        whole_number("steps", training.get("steps"))  # which only an ONNX file may lack
        if not isinstance(network, dict) or "kind" not in network:
            raise ValueError(f"network must be a mapping with the key 'kind', not {brief(network)}")
        if not isinstance(extra_state := parse_json(metadata.get("extra_state", "{}")), dict):
            raise ValueError(f"extra_state must be a mapping, not {brief(extra_state)}")
        written_by, network_class = metadata.get("ludix_version"), metadata.get("network_class")
        probe = _checked_probe(parse_json(metadata.get("probe", "null")))
        return Checkpoint(path, game, network, training, written_by, network_class, extra_state, probe)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def origin_metadata(game: Game, training: dict[str, Any]) -> dict[str, str]:
    """Return the metadata that says what a file was trained on, and how. ONNX files have it too."""
    try:
        as_json = json.dumps(training, default=lambda array: array.tolist())
    except (TypeError, AttributeError, RecursionError):
        raise ValueError(f"training must hold JSON values, unlike {brief(training)}") from None
    options = json.dumps(game.options.as_dict())
    return {"ludix_version": __version__, "game": game.name, "options": options, "training": as_json}


def read_origin(metadata: dict[str, str]) -> tuple[Game, dict[str, Any]]:
    """Undo `origin_metadata`, or raise `ValueError`."""
    game_type = find_game(metadata.get("game"))
    options, training = (parse_json(metadata.get(key, "null")) for key in ("options", "training"))
    game = game_type(**keyed("options", options, (), game_type.options_type.names()))
    if not isinstance(training, dict) or not isinstance(training.get("network_args", {}), dict):
        raise ValueError(f"training must be a mapping, and so must its network_args, not {brief(training)}")
    whole_number("steps", training.get("steps", 0), 0, 10**18)
    return game, training


def _checked_probe(probe: Any) -> dict[str, Any] | None:
    if probe is None:
        return None
    probe = keyed("the probe", probe, ("positions", "tolerance", "logits", "values"))
    real_number("the probe's tolerance", probe["tolerance"], 0, 1)
    for name in ("logits", "values"):
        if not (numbers := listed(f"the probe's {name}", probe[name], 1000)):
            raise ValueError(f"the probe has no {name}")
        probe[name] = [real_number(f"each of the probe's {name}", each, -1e39, 1e39) for each in numbers]
    return probe


def _require_finite(path: PathLike, network: "torch.nn.Module", weights: "dict[str, torch.Tensor]") -> None:
    """A buffer may hold infinity, as a mask for attention does."""
    parameters = dict(network.named_parameters(remove_duplicate=False))
    for name, tensor in weights.items():
        if _form(tensor) is None:
            continue
        is_bad = ~tensor.to(parameters[name].dtype).isfinite() if name in parameters else tensor.isnan()
        if is_bad.any():
            raise ValueError(f"{path} has weights that are not finite, in {brief(name)}")


def _read_metadata(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise ValueError(f"there is no checkpoint at {path}")
    try:
        with path.open("rb") as file:
            start = file.read(9)
        if len(start) == 9 and start[8:] != b"{":
            raise ValueError(
                f"{path} is not a safetensors file, and Ludix never opens pickles. {_remedy(path)}"
            )
        if len(start) == 9 and int.from_bytes(start[:8], "little") > LONGEST_HEADER:
            raise ValueError(f"{path} has a header longer than the limit of {LONGEST_HEADER:,} bytes")
        with safetensors.safe_open(path, "numpy") as opened:
            return opened.metadata() or {}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is truncated or damaged ({error})") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror or error}") from None


def _remedy(path: Path) -> str:
    """Give the two lines that turn a library's own file at `path` into one that Ludix opens."""
    if path.suffix.lower() == ".onnx":
        return "An ONNX file can play, but cannot be trained or read as a checkpoint"
    if path.suffix.lower() == ".zip":
        load = f"model = MaskablePPO.load({str(path)!r})"
    else:
        load = f"model.load_state_dict(torch.load({str(path)!r}))"
    export = f"ludix.export_onnx({str(path.with_suffix('.onnx'))!r}, game, model)"
    return f"If you trust it, turn it into an ONNX file: {load}; {export}"


def save_checkpoint(
    path: PathLike,
    game: Any,
    network: "torch.nn.Module",
    training: dict[str, Any] | None = None,
    extras: "dict[str, torch.Tensor] | None" = None,
) -> None:
    """Write a checkpoint, which is whole or absent whatever happens. What could not be read is refused.

    Args:
        path: The file to write.
        game: What the network was trained on: an environment, a batch, a `Game` or a game's name.
        network: The module whose weights are saved.
        training: How it was made, as JSON values. Its number of `steps` is 0 unless given. Any
            `network_args` in it go to the network's constructor on loading.
        extras: More tensors to store. Their names hold a slash, which sets them apart from weights.
    """
    import torch

    from ludix.networks.probe import require_outputs

    game, training = game_of(game), {} if training is None else training
    if not isinstance(network, torch.nn.Module):
        raise ValueError(f"network must be a torch module, not {brief(network)}: a model goes to export_onnx")
    if not isinstance(training, dict):
        raise ValueError(f"training must be a mapping, not {brief(training)}")
    if game.name not in GAMES:
        require_registered(type(game))
    checkpoint, content = _serialised(path, game, network, {"steps": 0} | training, extras or {})
    require_outputs(network, game)
    if checkpoint._is_of_known_kind():
        from safetensors.torch import load

        checkpoint.build(tensors=load(content))
    write_atomically(path, content)


def write_checkpoint(
    path: Path, game: Game, network: "torch.nn.Module", training: dict[str, Any], extras: Any = None
) -> None:
    """Do as `save_checkpoint` does for a run, whose weights are worth saving whatever its network gives."""
    write_atomically(path, _serialised(path, game, network, training, extras or {})[1])


def _serialised(
    path: PathLike, game: Game, network: "torch.nn.Module", training: dict[str, Any], extras: Any
) -> tuple[Checkpoint, bytes]:
    import torch
    from safetensors.torch import save

    from ludix.networks.modules import class_name, unwrapped
    from ludix.networks.probe import take_probe
    from ludix.networks.registry import describe_network
    from ludix.networks.torch_state import torch_threads

    network = unwrapped(network)
    described = describe_network(network) or {"kind": CUSTOM, "class": class_name(network)}
    if misnamed := [name for name in extras if "/" not in name]:
        raise ValueError(f"the name of each extra holds a slash, unlike {brief(misnamed[0])}")
    state = network.state_dict()
    weights = {name: each.to_dense() for name, each in state.items() if isinstance(each, torch.Tensor)}
    extra_state = _extra_state_as_json(
        {_stored_name(name): state[name] for name in state if name not in weights}
    )
    named = {_stored_name(name): tensor for name, tensor in weights.items()} | extras
    with torch.random.fork_rng(devices=[]), torch_threads(1):
        _require_finite("the network", network, weights)
        tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in named.items()}
        probe = take_probe(network, game)
    metadata = origin_metadata(game, training) | {
        "format": FORMAT,
        "version": str(VERSION),
        "network": json.dumps(described),
        "network_class": import_name_of(network),
        "extra_state": extra_state,
        "probe": json.dumps(probe),
    }
    checkpoint, content = _checked(user_path(path), metadata), save(tensors, metadata)
    if int.from_bytes(content[:8], "little") > LONGEST_HEADER:
        raise ValueError(f"the header of {path} would be longer than the limit of {LONGEST_HEADER:,} bytes")
    return checkpoint, content


def _extra_state_as_json(extra_state: dict[str, Any]) -> str:
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        if json.loads(text := json.dumps(extra_state)) == extra_state:
            return text
    raise ValueError(f"a checkpoint holds only tensors and JSON values, unlike {brief(extra_state)}")
