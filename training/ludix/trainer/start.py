"""Where a run's weights come from: its own last save, another run, or nowhere."""

import dataclasses
from pathlib import Path
from typing import Any

import torch

from ludix.agents.names import BuiltIn, parse_name
from ludix.agents.pretrained import expert_checkpoint, pretrained_checkpoint
from ludix.checkpoints import SETTINGS, Checkpoint, read_checkpoint
from ludix.importing import NetworkLike
from ludix.learners.registry import ALGORITHMS
from ludix.learners.settings import PPOSettings
from ludix.networks import default_kind
from ludix.networks.choosing import NetworkChoice
from ludix.networks.modules import unwrapped
from ludix.networks.registry import NETWORKS, describe_network
from ludix.trainer.folder import SAVE, has_trained
from ludix.trainer.plan import Plan
from ludix.trainer.ranks import Ranks
from ludix_core.checks import real_number

_SHIPPED = {"pretrained": pretrained_checkpoint, "expert": expert_checkpoint}


@dataclasses.dataclass
class Start:
    """The network that a run starts or resumes with, and how far the run had got."""

    network: torch.nn.Module
    notes: dict[str, Any]  # what all its checkpoints say, such as which one it `started_from`
    steps: int = 0
    seconds: float = 0.0
    saved: dict[str, torch.Tensor] = dataclasses.field(default_factory=dict)
    opponent_digests: dict[str, Any] = dataclasses.field(default_factory=dict)


def find_start(plan: Plan, folder: Path, network: NetworkLike | None, ranks: Ranks) -> Start:
    """Load or build the run's network, using `network` if the user gave one. Only the writer reads files."""
    start = ranks.from_writer(lambda: _read(plan, folder))
    if start is None:
        return Start(_new_network(plan, network), {"started_from": None})
    source, tensors = start
    network, training = source.build(plan.game, network, tensors), source.training
    if source.path != folder / SAVE:
        return Start(
            network, {"started_from": {key: training.get(key) for key in ("command", "seed", "steps")}}
        )
    seconds = real_number(f"seconds in {source.path}", training.get("seconds"), 0, 10**12)
    notes, digests = {"started_from": training.get("started_from")}, training.get("opponent_digests")
    return Start(
        network, notes, training["steps"], seconds, tensors, digests if isinstance(digests, dict) else {}
    )


def plan_for(start: Start, plan: Plan) -> Plan:
    """Complete `plan` with the defaults of the network that it starts with."""
    network = unwrapped(start.network)
    kind = (describe_network(network) or {}).get("kind")
    is_unnamed = start.saved and isinstance(plan.settings, PPOSettings) and not (plan.network or plan.init)
    if is_unnamed and kind != default_kind(plan.game):  # it was the default when the run began
        plan = dataclasses.replace(plan, network=kind)
    return plan.suited_to(network)


def _read(plan: Plan, folder: Path) -> tuple[Checkpoint, dict[str, torch.Tensor]] | None:
    if (folder / SAVE).exists():
        source = read_checkpoint(folder / SAVE)
        plan.require_same_run(source, folder / SETTINGS)
    elif has_trained(folder):
        raise ValueError(
            f"{folder} has lost its {SAVE} and cannot resume: start another run from its weights with --init"
        )
    elif plan.init is None:
        return None
    elif not isinstance(name := parse_name(plan.init), BuiltIn):
        source = read_checkpoint(plan.init)
    elif name.text in _SHIPPED:
        source = _SHIPPED[name.text](plan.game)
    else:
        raise ValueError(
            f"init takes pretrained, expert, a run or a checkpoint, not the built-in agent {name.text!r}: "
            f"a folder of that name is ./{name.text}"
        )
    return source, source.tensors()


def _new_network(plan: Plan, network: NetworkLike | None) -> torch.nn.Module:
    if network is None:
        settings = plan.suited_to(NETWORKS[default_kind(plan.game)]).settings
        return ALGORITHMS[settings.algorithm].learner_type().new_network(plan.game, settings)
    chosen = NetworkChoice.of(network)
    takes_width = chosen.is_built_by_kind and "width" not in plan.undecided
    return chosen(plan.game, plan.settings.width if takes_width else None)
