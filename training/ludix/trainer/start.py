"""Where a run's weights come from: its own last save, another run, or nowhere."""

import dataclasses
from pathlib import Path
from typing import Any

import torch

from ludix.agents.pretrained import expert_checkpoint, pretrained_checkpoint
from ludix.checkpoints import Checkpoint, read_checkpoint
from ludix.learners.registry import LEARNERS
from ludix.networks import make_network
from ludix.trainer.folder import METRICS, SAVE, SETTINGS, has_trained
from ludix.trainer.metrics import read_metrics
from ludix.trainer.plan import Plan
from ludix.trainer.ranks import Ranks
from ludix_core.checks import real_number


@dataclasses.dataclass
class Start:
    """The network that a run starts or resumes with, and how far the run had got."""

    network: torch.nn.Module
    steps: int = 0
    seconds: float = 0.0
    started_from: Any = None  # the command, seed and steps of the `init` checkpoint
    saved: dict[str, torch.Tensor] = dataclasses.field(default_factory=dict)


def find_start(plan: Plan, folder: Path, network: Any, ranks: Ranks) -> Start:
    """Load or build the run's network, using `network` if the user gave one. Only the writer reads files."""
    start = ranks.from_writer(lambda: _read(plan, folder))
    if start is None:
        learner, own = LEARNERS[plan.settings.algorithm], own_network(network, plan)
        return Start(learner.new_network(plan.game, plan.settings) if own is None else own)
    source, tensors = start
    network = source.build(plan.game, network, tensors)
    if source.path != folder / SAVE:
        return Start(
            network, started_from={key: source.training.get(key) for key in ("command", "seed", "steps")}
        )
    seconds = real_number(f"seconds in {source.path}", source.training.get("seconds"), 0, 10**12)
    return Start(network, source.training["steps"], seconds, source.training.get("started_from"), tensors)


def _read(plan: Plan, folder: Path) -> tuple[Checkpoint, dict[str, torch.Tensor]] | None:
    if (folder / SAVE).exists():
        source = read_checkpoint(folder / SAVE)
        plan.require_same_run(source, folder / SETTINGS)
    elif has_trained(folder) or ((folder / METRICS).exists() and len(read_metrics(folder)) > 1):
        raise ValueError(
            f"{folder} has lost its {SAVE} and cannot resume: start another run from its weights with --init"
        )
    elif plan.init is None:
        return None
    elif plan.init == "expert" and not Path(plan.init).exists():
        source = expert_checkpoint(plan.game)
    else:
        source = pretrained_checkpoint(plan.game) if plan.init == "pretrained" else read_checkpoint(plan.init)
    return source, source.tensors()


def own_network(network: Any, plan: Plan) -> torch.nn.Module | None:
    """Return a user's `network` as a module, or None if there is none."""
    return None if network is None else make_network(network, plan.game, plan.settings.width)
