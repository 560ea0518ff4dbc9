"""Minibatches for a recurrent network, which learns by backpropagation through time.

A sequence is one seat's transitions in one game, within one rollout. It starts from the memory that the actor
had there, so gradients stop at the rollout's start.
"""

from collections.abc import Iterator

import numpy as np

from ludix.learners.rollout import Rollout


def packed_minibatches(
    rollout: Rollout, count: int, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Deal the sequences of `rollout` into `count` minibatches, and yield the flat rows of each, packed.

    As in torch's `PackedSequence`, the rows hold every sequence's first transition, then every second one,
    and so on, with the longest sequences first. Beside them comes the number of rows at each of those times.
    """
    times, games = np.nonzero(rollout.has_return)
    episodes = (rollout.ended.cumsum(0) - rollout.ended)[times, games]
    owners = np.column_stack([games, episodes, rollout.seats[times, games]])
    _, sequence_of, lengths = np.unique(owners, axis=0, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(rollout.has_return)[sequence_of.ravel().argsort(kind="stable")]  # by sequence
    starts = lengths.cumsum() - lengths

    shuffled = np.resize(random.permutation(len(lengths)), max(len(lengths), count))  # none may be empty
    for chosen in np.array_split(shuffled, count):
        chosen = chosen[np.argsort(-lengths[chosen], kind="stable")]
        by_time = [rows[starts[chosen[lengths[chosen] > time]] + time] for time in range(lengths[chosen[0]])]
        yield np.concatenate(by_time), [len(each) for each in by_time]
