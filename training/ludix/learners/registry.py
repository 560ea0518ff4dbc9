"""The algorithms that `train` and the command line know by name."""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from ludix.learners.settings import PPOSettings, RunSettings, TDSettings
from ludix_core.checks import brief

if TYPE_CHECKING:
    from ludix.learners.base import Learner


class Algorithm(NamedTuple):
    """A learner and its settings."""

    settings_type: type[RunSettings]
    learner: "type[Learner] | str"

    def learner_type(self) -> "type[Learner]":
        """Return the learner's class, importing it if it was registered by name."""
        return pkgutil.resolve_name(self.learner) if isinstance(self.learner, str) else self.learner


ALGORITHMS: dict[str, Algorithm] = {}


def register_learner(learner: "type[Learner] | str", settings_type: type[RunSettings]) -> None:
    """Let `train` run a learner, under the name in its settings' `algorithm`.

    Args:
        learner: A subclass of `Learner`, or "module:Class", which is imported only when a run needs it.
        settings_type: A subclass of `RunSettings`, with a lower-case `algorithm` of its own.
    """
    name = getattr(settings_type, "algorithm", None)
    if not isinstance(name, str) or name != name.strip().lower():
        raise ValueError(f"{brief(settings_type)} must extend RunSettings, with a lower-case algorithm")
    # A notebook's cell that is run again defines the class anew.
    if name in ALGORITHMS and repr(ALGORITHMS[name].settings_type) != repr(settings_type):
        raise ValueError(f"the algorithm {name!r} is taken: give {settings_type.__name__} another")
    ALGORITHMS[name] = Algorithm(settings_type, learner)


register_learner("ludix.learners.ppo:PPO", PPOSettings)
register_learner("ludix.learners.td:TD", TDSettings)
