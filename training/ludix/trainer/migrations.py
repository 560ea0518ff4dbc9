"""All that serves the settings files and the runs of earlier releases."""

import contextlib
import itertools
import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ludix.agents.names import PAST, SELF
from ludix.checkpoints import Checkpoint
from ludix.learners.settings import PPOSettings, RunSettings
from ludix.opponents import named_opponents
from ludix.trainer.config import RunConfig
from ludix_core import Game
from ludix_core.native.seat_loops import LEARNER

if TYPE_CHECKING:  # settings are read without torch
    from ludix.learners.league import League
    from ludix.learners.rollout import Rollout
    from ludix.learners.saving import Tensors

RUN_FORMAT = 2  # of the tensors in a save. Releases up to 0.3.0 wrote 1, and did not say so.


def defaults_of_version(version: int, config: RunConfig, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the former defaults of PPO, for what a settings file of this `version` leaves out."""
    if version >= 3 or not isinstance(config.settings, PPOSettings):
        return {}
    then: dict[str, Any] = {}
    network = overrides.get("network", config.network)
    if network == "cnn":  # it brought no settings of its own
        usual = PPOSettings.with_defaults(
            {}, {"learning_rate": config.settings.learning_rate, "entropy": config.settings.entropy}
        )
        then = {
            name: value for name, value in usual.as_dict().items() if value is not None and name != "width"
        }
    elif config.game.name == "symbolix" and not (network or overrides.get("init", config.init)):
        then["network"] = "symbolix_lines"
    then["threads"] = 1
    if version == 1:
        then["clock_drills"] = 0.0
    return then


def is_a_runs_own(values: Mapping[str, Any], game_type: type[Game]) -> bool:
    """Tell a file that a run wrote, which has all that TOML can say, from one that lists a user's choices."""
    defaults = game_type.options_type().as_dict() | RunSettings().as_dict()
    added_since = ("board", "torch_threads")  # the first release
    return all(name in values for name in defaults if defaults[name] is not None and name not in added_since)


def saved_settings(save: Checkpoint) -> dict[str, Any]:
    """Return the settings in a save. 0.1.0 saved only its command, with a flag for each unusual one."""
    if settings := save.training.get("settings"):
        return settings
    words = shlex.split(str(save.training.get("command")))
    flags = {
        flag[2:].replace("-", "_"): value for flag, value in itertools.pairwise(words) if flag[:2] == "--"
    }
    given = {name: json.loads(flags[name]) for name in PPOSettings.names() if name in flags}
    return PPOSettings(clock_drills=0).as_dict() | given


def rename_first_events(folder: Path) -> None:
    """Rename the events of 0.1.0, which TensorBoard would read after any newer file."""
    with contextlib.suppress(OSError):
        (folder / "events.out.tfevents.ludix").rename(folder / "events.out.tfevents.0.ludix")


def upgraded_save(save: Checkpoint, saved: "Tensors", learner: Any, league: "League") -> "Tensors":
    """Return the tensors of a save of format 1 as they would be saved today, for this rank."""
    from ludix.learners import saving
    from ludix.learners.actor_learner import ActorLearner

    own, upgraded = (
        f"rank{league.rank}/",
        saved | saving.optimiser_tensors(_adam_state(saved, learner.optimiser)),
    )
    if own + "positions" not in saved:
        return upgraded
    old = {name.removeprefix(own): tensor.numpy() for name, tensor in saved.items() if name.startswith(own)}
    try:
        upgraded |= saving.array_tensors(own + "league/", _seating(old, saved_settings(save), league))
        if isinstance(learner, ActorLearner):
            (_fill_td_rollout if "samples" in old else _fill_ppo_rollout)(old, learner.rollout)
            upgraded |= saving.array_tensors(own, learner.carried())
    except (KeyError, IndexError) as error:
        raise ValueError(f"a tensor is missing, or does not fit the run's settings ({error})") from None
    return upgraded


def _adam_state(saved: "Tensors", optimiser: Any) -> dict[str, Any]:
    """Only Adam's moments were saved, with master copies of any weights in half precision."""
    names = ("step", "exp_avg", "exp_avg_sq")
    indices = range(sum(len(group["params"]) for group in optimiser.param_groups))
    state = {
        index: {name: saved.get(f"optimiser/{index}/{name}") for name in names}
        for index in indices
        if f"optimiser/{index}/step" in saved
    }
    masters = {index: saved[name] for index in indices if (name := f"optimiser/{index}/master") in saved}
    return optimiser.state_dict() | {"state": state, "masters": masters}


def _seating(old: dict[str, np.ndarray], settings: dict[str, Any], league: "League") -> dict[str, np.ndarray]:
    """Up to 0.2.0, self-play saved no seating, a league no RNG, and "self" sat as the learner does."""
    present = league.seating() | {name: old[name] for name in old.keys() & {"lengths"}}
    seating = {name: old.get(f"league/{name}", array).copy() for name, array in present.items()}
    seated = seating["seated"]
    is_other_seat = np.arange(seated.shape[1]) != seating["learners"][:, None]

    # Up to 0.3.0 the agents' names kept their letter case, which decided their order.
    names = [next(iter(named_opponents(name))) for name in sorted(settings.get("opponents", ()))]
    new_order = [league.names.index(name) for name in names if name not in (SELF, PAST)]
    new_numbers = np.arange(len(league.names))
    new_numbers[sorted(new_order)] = new_order
    new_numbers = np.append(new_numbers, league.names.index(SELF))  # at the index LEARNER, which is -1
    seating["seated"] = np.where(is_other_seat, new_numbers[seated], LEARNER)
    return seating


def _fill_ppo_rollout(old: dict[str, np.ndarray], rollout: "Rollout") -> None:
    """PPO saved a pending transition for each game and seat, and for afterstates a whole rollout as well."""
    from ludix.networks.outputs import seat_shares

    games, players = old["waiting"].shape
    prefix = "unlearnt_" if "unlearnt_is_ready" in old else ""

    def column(name: str) -> np.ndarray:
        rows = old[prefix + name]
        by_seat = rows[: games * players].reshape(games, players, *rows.shape[1:]).swapaxes(0, 1)
        return np.concatenate([by_seat, rows[games * players :].reshape(-1, games, *rows.shape[1:])])

    times = len(column("actions"))
    rollout.observations[:times], rollout.actions[:times] = column("observations"), -1
    rollout.actions[:times, :, 0] = column("actions")
    if prefix:
        rollout.actions[:, :, 1:], rollout.log_weights[:, :, 1:] = column("others"), column("log_weights")
        rollout.log_probabilities[:] = column("log_probabilities")
        rollout.state_values[:], rollout.action_values[:] = column("values"), column("action_values")
        is_ready = column("is_ready")
        rollout.returns[is_ready] = (column("advantages") + column("values"))[is_ready]
        rollout.seats[is_ready] = 0  # only a pending transition needs its mover, and that is a game's last
        pending, movers = np.nonzero(old["waiting"])
        rollout.seats[-1, pending] = movers
    else:
        rollout.masks[:times] = column("masks")
        if rollout.actions.shape[2] == 1:  # else no others were sampled, and the one listed has probability 1
            rollout.log_probabilities[:times] = column("log_probabilities")
        values = column("values")[:, :, None] * seat_shares(rollout.returns.shape[2])
        rollout.state_values[:times] = rollout.action_values[:times] = values
        rollout.seats[:times] = np.where(old["waiting"].T, np.arange(players)[:, None], -1)


def _fill_td_rollout(old: dict[str, np.ndarray], rollout: "Rollout") -> None:
    """TD saved a rollout by game and then by time, and kept no transition pending."""
    games, players = rollout.rewards.shape[1:]
    samples, actions, targets = (
        old[name].reshape(games, -1, *old[name].shape[1:]).swapaxes(0, 1)
        for name in ("samples", "actions", "targets")
    )
    rollout.observations[players:], rollout.actions[players:, :, 0] = samples, actions
    rollout.returns[players:] = targets
    rollout.seats[rollout.has_return] = 0
