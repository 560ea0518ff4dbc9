"""Gymnasium spaces for a deep copy of an environment. Copying them is slow, and seldom needed."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gymnasium import spaces


class DeferredSpaces:
    """Each agent's space, with the state that its sampler had when the copy was asked for."""

    def __init__(self, by_agent: Mapping[str, spaces.Space[Any]]) -> None:
        self.by_agent = dict(by_agent)
        # Asking for `np_random` would seed a space that has no sampler yet.
        samplers = (getattr(part, "_np_random", None) for part in _parts(self.by_agent.values()))
        self.states = [sampler and sampler.bit_generator.state for sampler in samplers]

    def build(self) -> dict[str, Any]:
        """Make the copies, which sample as the originals would have."""
        copies = copy.deepcopy(self.by_agent)
        for part, state in zip(_parts(copies.values()), self.states, strict=True):
            if state is None:
                part.seed()
            else:
                part.np_random.bit_generator.state = state
        return copies


def _parts(whole: Iterable[Any]) -> Iterator[Any]:
    """Yield each space, and then those inside it."""
    for space in whole:
        yield space
        if inside := getattr(space, "spaces", None):
            yield from _parts(inside.values() if isinstance(inside, dict) else inside)
