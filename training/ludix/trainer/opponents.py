"""Loading a run's opponents, with the weights that they had when it was saved."""

import contextlib
from collections.abc import Mapping
from typing import Any

import torch

from ludix.agents import load_agent
from ludix.agents.base import network_of
from ludix.agents.names import PAST, SELF, BuiltIn, checkpoint_behind, network_behind
from ludix.checkpoints import HISTORY, read_checkpoint
from ludix.learners.league import Members
from ludix.learners.opponents import named_opponents
from ludix.networks.modules import digest_of
from ludix.trainer.plan import Plan


def load_opponents(plan: Plan, given: Any, saved_digests: Mapping[str, Any]) -> Members:
    """Load each opponent from what the user has `given`, or else from its name."""
    sources = {} if given is None else {name: source for name, (_, source) in named_opponents(given).items()}
    opponents = {
        name: (weight, None if name in (SELF, PAST) else load_agent(sources.get(name, name), plan.game))
        for name, weight in plan.opponents
    }
    for name, digest in digests_of(opponents).items():
        if saved_digests.get(name, digest) != digest:
            _bring_back(name, network_of(opponents[name][1]), saved_digests[name], plan)
    return opponents


def digests_of(opponents: Members) -> dict[str, str]:
    """Return a hash of the weights of each of the user's `opponents` that has any."""
    return {
        name: digest_of(network)
        for name, (_, agent) in opponents.items()
        if (network := network_of(agent)) is not None and not isinstance(network_behind(name), BuiltIn)
    }


def _bring_back(name: str, network: torch.nn.Module, digest: str, plan: Plan) -> None:
    """Give an opponent its earlier weights, if it is a run that has trained on and still has them."""
    source = checkpoint_behind(name)
    for path in sorted((source.path.parent / HISTORY).glob("*.safetensors"), reverse=True) if source else ():
        with contextlib.suppress(ValueError):
            if digest_of(read_checkpoint(path).build(plan.game, network)) == digest:
                return
    raise ValueError(
        f"the opponent {name} has other weights than when the run was saved: "
        "put those back, or start another run from this one with --init"
    )
