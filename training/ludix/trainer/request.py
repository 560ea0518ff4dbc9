"""What a user asks of `train`, and how it becomes a plan in a claimed folder."""

import contextlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ludix.agents.names import is_reserved
from ludix.agents.own_options import supplied_options
from ludix.checkpoints import SETTINGS
from ludix.games import stated_options
from ludix.importing import NetworkLike
from ludix.learners.opponents import named_opponents
from ludix.trainer import folder as folders
from ludix.trainer.plan import (
    Plan,
    is_a_runs_own,
    overridden,
    read_settings_file,
    require_agreement,
    require_no_import,
    require_plain_opponents,
)
from ludix.trainer.ranks import Ranks
from ludix_core import Game
from ludix_core.files import AnchoredPath, PathLike, write_atomically

if TYPE_CHECKING:
    from torch import nn

    from ludix.networks.choosing import NetworkChoice


class Request:
    """The arguments of `train`, with the `config` file read.

    Attributes:
        given: The options and settings, from the keywords and the file.
        chosen: Those of them that the user chose, and that must therefore be used or refused.
        notes: What else the run's checkpoints are to say.
    """

    def __init__(
        self,
        game: Any,
        out: PathLike | None = None,
        config: PathLike | None = None,
        resume: bool = False,
        network: NetworkLike | None = None,
        opponents: Any = None,
        **values: Any,
    ) -> None:
        self.game_type, self.given = stated_options(game, values)
        self.out, self.resume, self.opponents = out, resume, opponents
        self.network: NetworkChoice | None = None
        if isinstance(out, str | os.PathLike) and not resume and is_reserved(name := os.fspath(out)):
            raise ValueError(f"{name} is the name of a built-in agent: choose another out, or write ./{name}")
        self.notes: dict[str, Any] = {}
        self.chosen = values
        if opponents is not None:
            self.given["opponents"] = opponents
        if network is not None:
            from ludix.networks import choosing

            self.network = choosing.NetworkChoice.of(network)
            self.given["network"] = self.network.name
        if config is not None:
            from_file = read_settings_file(config, self.game_type, self.given)
            require_agreement(game, from_file, config)
            self._require_no_import(from_file, config, network is None)
            self.given = overridden(from_file, self.given)
            self.chosen = values if is_a_runs_own(from_file, self.game_type) else from_file | values

    def _require_no_import(self, values: Mapping[str, Any], path: PathLike, needs_network: bool) -> None:
        if needs_network:
            require_no_import(values, path)
        if self.opponents is None:
            require_plain_opponents(values, path)

    def open(self, ranks: Ranks, held: contextlib.ExitStack) -> tuple[AnchoredPath, Plan]:
        """Return the run's folder and plan. The writer claims the folder for as long as `held` lasts."""
        out = self.out
        if self.resume:
            out, recorded = ranks.from_writer(lambda: self._reopen(held))
            if recorded:
                return out, recorded.resumed_with(self.given)
        given = ranks.from_writer(self._supplied_options) | self.given
        plan = Plan.of(self.game_type, given)
        return ranks.from_writer(lambda: _create(out, plan, held)), plan

    def _supplied_options(self) -> dict[str, Any]:
        opponents = named_opponents(self.given["opponents"]) if "opponents" in self.given else {}
        agents = [self.given.get("init"), *(source for _, source in opponents.values())]
        return supplied_options(self.game_type, self.given, agents)

    def _reopen(self, held: contextlib.ExitStack) -> tuple[AnchoredPath, Plan | None]:
        folder = folders.folder_to_resume(self.out, self.game_type.name)
        if not (settings := folder / SETTINGS).exists():
            return AnchoredPath(folder), None
        held.enter_context(folders.claimed(folder.absolute()))
        has_save = (folder / folders.SAVE).exists()  # which says what network it needs
        recorded = read_settings_file(settings, self.game_type, {"init": folder} if has_save else {})
        self._require_no_import(recorded, settings, "network" not in self.given and not has_save)
        return AnchoredPath(folder), Plan.of(self.game_type, recorded)

    def fitted(self, plan: Plan, network: "nn.Module", opponents: Mapping[str, tuple[float, Any]]) -> Plan:
        """Fit a new run's `plan` to its `network` and `opponents`, and refuse a choice that cannot hold."""
        from ludix.agents.base import may_remember
        from ludix.networks.choosing import require_width, width_of

        require_width(network, plan.settings.width if "width" in self.chosen else None)
        plan = plan.with_settings(width=width_of(network) or plan.settings.width)
        has_clock = type(plan.game).run_down_clock is not Game.run_down_clock
        remembering = [name for name, (_, agent) in opponents.items() if agent and may_remember(agent)]
        if plan.settings.algorithm != "td" or not (has_clock and remembering):
            return plan
        if self.chosen.get("clock_drills"):
            raise ValueError(
                f"td's clock_drills would falsify the history that {remembering[0]} may read: give 0"
            )
        return plan.with_settings(clock_drills=0.0)


def _create(out: PathLike | None, plan: Plan, held: contextlib.ExitStack) -> AnchoredPath:
    settings = plan.as_toml().encode()
    folder = held.enter_context(folders.new_folder(out, plan.game.name))
    write_atomically(folder.absolute / SETTINGS, settings)
    return folder
