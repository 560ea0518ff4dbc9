"""The algorithms that `train` and the command line know by name."""

import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

from ludix.importing import (
    how_to_give,
    import_name_of,
    import_object,
    is_import_name,
    last_name,
    needs_import,
)
from ludix.learners.settings import PPOSettings, RunSettings, TDSettings
from ludix_core.checks import brief, known_name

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
_GIVEN: dict[str, Algorithm] = {}  # the classes that were given to `train`, by their last names


def algorithm_name(algorithm: Any) -> Any:
    """Return what a run's settings call a user's `algorithm`, which may be a class or "module:Class"."""
    if not isinstance(algorithm, type) and not is_import_name(algorithm):
        return algorithm
    from ludix.learners.base import Learner

    learner = import_object("algorithm", algorithm) if isinstance(algorithm, str) else algorithm
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise ValueError(f"algorithm must be a subclass of Learner, such as of PPO, not {brief(learner)}")
    name = import_name_of(learner)
    _GIVEN[last_name(name)] = Algorithm(learner.settings_type, learner)
    return next((known for known, each in ALGORITHMS.items() if each.learner in (learner, name)), name)


def find_algorithm(name: Any) -> tuple[str, Algorithm]:
    """Return the tidy `name` of an algorithm, and the algorithm. This never imports a user's class."""
    if not needs_import(name):
        return (known := known_name("algorithm", name, ALGORITHMS)), ALGORITHMS[known]
    if (given := _GIVEN.get(last_name(name))) is None:
        raise ValueError(f"it names a user's algorithm, {brief(name)}: {how_to_give('algorithm', name)}")
    return import_name_of(given.learner), given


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
