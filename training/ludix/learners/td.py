"""TD(λ): `TD.update` plays a rollout in compiled code while it learns from the one before.

The network gives every seat's value after each action. A decision's target is the values of the best action
at the next decision, plus λ times that decision's own errors, so exploring does not drag targets down.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from ludix.learners import saving
from ludix.learners.base import Opposition, Peers, Snapshot, Tensors, games_of_rank
from ludix.learners.settings import TDSettings
from ludix.learners.td_play import Player, Rollout, playing_loops
from ludix.memory import require_memory
from ludix.networks import DEFAULT_VALUE_KINDS, ValueNetwork, build_network
from ludix.networks.modules import unwrapped
from ludix_core import Batch, Game
from ludix_core.threads import in_slices, usable_cores

_GAMES_IN_A_JOB = 4


class TD:
    """Temporal-difference learning as a `Learner`, with one value network playing all its seats."""

    def __init__(
        self,
        game: Game,
        settings: TDSettings,
        network: nn.Module,
        peers: Peers,
        league: Opposition | None = None,
    ) -> None:
        if not isinstance(network := unwrapped(network), ValueNetwork):
            raise ValueError(
                f"td trains a ValueNetwork, such as expert's, and {type(network).__name__} is not one"
            )
        network.float().require_fit(game)  # its compiled form has no other precision
        row_bytes = network.sample_size(game) * game.layout.dtype.itemsize
        rows = 2 * settings.parallel_games * settings.horizon  # one rollout is played while one is learnt
        require_memory("the rollout", peers.on_this_machine * rows * row_bytes)
        self.game, self.settings, self.network, self.rank = game, settings, network, peers.rank
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)
        self.threads = settings.threads or max(1, usable_cores() // peers.on_this_machine)
        self.league = league
        self.states = (league.batch if league else games_of_rank(game, settings, peers.rank)).snapshot()
        # A drill would falsify the history that an opponent may read.
        self.clock_drills = 0.0 if league and league.batch.move_log else settings.clock_drills
        self.steps_per_update = size = settings.parallel_games * settings.horizon
        # The last rollout, which the next update learns from. A target of NaN is not known.
        self.samples = np.zeros((size, network.sample_size(game)), game.layout.dtype)
        self.actions, self.targets = (
            np.zeros(size, np.int64),
            np.full((size, game.players), np.nan, np.float32),
        )
        self._loops = playing_loops(game.rules, game.observation, network.compiled_form)
        self._compile()
        self.synchronised = peers.synchronised(_SampleValues(network))

    def _compile(self) -> None:
        """Play no games and take no step, so that the run's clock does not count the compiling."""
        weights, rollout = self.network.compiled_weights(), self._empty_rollout()
        arguments = self._arguments(weights, slice(0), np.zeros(0, np.uint64), rollout)
        if self.league:
            self._loops.decide_once(*arguments, 0)
        else:
            self._loops.play_rollout(*arguments)
        self._first_values().sum().backward()
        self.optimiser.zero_grad()

    def _first_values(self) -> torch.Tensor:
        samples, actions = torch.from_numpy(self.samples[:256]), torch.from_numpy(self.actions[:256])
        return self.network.sample_values(samples, actions)

    @staticmethod
    def new_network(game: Game, settings: TDSettings) -> nn.Module:
        """Build the value network that suits `game`."""
        return build_network(game, settings.width, DEFAULT_VALUE_KINDS.get(game.name, "flat_values"))

    def update(self, progress: float, random: np.random.Generator) -> dict[str, Any]:
        """Play a rollout, and meanwhile learn from the last one.

        The games use a copy of the weights, and each has its own chance, so no thread can change the result.
        """
        settings, rollout = self.settings, self._empty_rollout()
        learning_rate = self.optimiser.param_groups[0]["lr"] = settings.learning_rate_at(progress)
        self._drill_clock(random)
        weights = self.network.compiled_weights()
        streams = random.integers(2**64, size=len(self.states), dtype=np.uint64)
        play_while_learning = self._play_league if self.league else self._play_self
        losses = play_while_learning(weights, streams, rollout, random)
        if not np.isfinite(rollout.best_values).all():
            raise FloatingPointError("the network gives NaN or infinity")
        self.samples, self.actions = rollout.samples.reshape(self.samples.shape), rollout.actions.ravel()
        self.targets = lambda_returns(rollout, settings.discount, settings.td_lambda).reshape(
            self.targets.shape
        )

        ended = int(rollout.ended.sum())
        return losses | {
            "game_length": self.steps_per_update / ended if ended else None,
            "draw_share": int(rollout.drawn.sum()) / ended if ended else None,
            "learning_rate": learning_rate,
        }

    def _play_self(
        self, weights: Any, streams: np.ndarray, rollout: Rollout, random: np.random.Generator
    ) -> dict[str, float | None]:
        """Share the games among the threads, the first of which learns before it joins in."""
        jobs, losses = iter(range(0, len(self.states), _GAMES_IN_A_JOB)), {}

        def work(thread: slice) -> None:
            try:
                if thread.start == 0:
                    losses.update(self._learn(random))
                for first in jobs:
                    games = slice(first, first + _GAMES_IN_A_JOB)
                    self._loops.play_rollout(*self._arguments(weights, games, streams, rollout))
            finally:
                list(jobs)  # after an error or Ctrl-C, this leaves the other threads nothing to do

        in_slices(work, self.threads, self.threads)
        return losses

    def _play_league(
        self, weights: Any, streams: np.ndarray, rollout: Rollout, random: np.random.Generator
    ) -> dict[str, float | None]:
        """Play a step at a time in this thread, which is the one that agents expect, while another learns."""
        league, losses, [league_random] = self.league, {}, random.spawn(1)
        assert league is not None

        def play() -> None:
            arguments = self._arguments(weights, slice(None), streams, rollout)[1:]
            for time in range(self.settings.horizon):
                self._loops.decide_once(league.batch.snapshot(), *arguments, time)
                rollout.rewards[:, time], rollout.ended[:, time] = league.step(
                    rollout.actions[:, time], league_random
                )
            self.states = league.batch.snapshot()

        def learn() -> None:
            losses.update(self._learn(random))

        def work(own: slice) -> None:
            for job in [play, learn][own]:
                job()

        # Opponents may be on the learner's device, and MPS crashes if two threads use it.
        in_slices(work, 2, 1 if self.network.device.type == "mps" else self.threads)
        return losses

    def _empty_rollout(self) -> Rollout:
        shape = (self.settings.parallel_games, self.settings.horizon)
        for_each_seat = (*shape, self.game.players)
        return Rollout(
            samples=np.empty((*shape, self.samples.shape[1]), self.samples.dtype),
            actions=np.empty(shape, np.int64),
            seats=np.empty(shape, np.int64),
            values=np.empty(for_each_seat, np.float32),
            best_values=np.empty(for_each_seat, np.float32),
            ended=np.zeros(shape, bool),
            drawn=np.zeros(shape, bool),
            rewards=np.zeros(for_each_seat, np.float32),
        )

    def _drill_clock(self, random: np.random.Generator) -> None:
        """Run down some games' clocks, leaving each seat a turn so that any of them can avoid the draw."""
        share = self.clock_drills * self.settings.horizon  # of the games, once in each rollout
        drilled = np.flatnonzero(random.random(len(self.states)) < share)
        states = self.states[drilled]
        self.game.run_down_clock(states, self.game.players + random.integers(2, size=len(drilled)))
        self.states[drilled] = states
        if self.league:
            self.league.batch.restore(states, drilled)

    def _arguments(
        self, weights: Any, games: slice, streams: np.ndarray, rollout: Rollout
    ) -> tuple[Any, ...]:
        """Return what one thread gives to a compiled loop, for some `games`."""
        game, settings = self.game, self.settings
        room = (
            np.empty(game.layout.size, game.layout.dtype),
            np.empty(game.action_count, np.int64),
            np.empty(game.action_count),
        )
        player = Player(
            weights, self.network.workspace(), settings.softmax_temperature, settings.random_share, *room
        )
        return self.states[games], streams[games], player, Rollout(*(column[games] for column in rollout))

    def _learn(self, random: np.random.Generator) -> dict[str, float | None]:
        """Descend the squared error, using each decision of the last rollout once."""
        is_known, squared_error = ~np.isnan(self.targets), 0.0
        # Adam's moments for rare patterns decay into denormal numbers, which many processors are slow at.
        torch.set_flush_denormal(True)
        try:
            for rows in np.array_split(random.permutation(len(is_known)), self.settings.minibatches):
                values = self.synchronised(
                    torch.from_numpy(self.samples[rows]), torch.from_numpy(self.actions[rows])
                )
                targets = torch.from_numpy(self.targets[rows]).to(values.device)
                loss = (values - torch.where(targets.isnan(), values.detach(), targets)).square().sum()
                self.optimiser.zero_grad()
                (loss / values.numel()).backward()
                self.optimiser.step()
                squared_error += loss.item()
        finally:
            torch.set_flush_denormal(False)
        if not is_known.any():
            return {"value_loss": None, "explained_variance": None}
        value_loss = squared_error / int(is_known.sum())
        spread = max(float(self.targets[is_known].var()), 1e-8)
        return {"value_loss": value_loss, "explained_variance": 1 - value_loss / spread}

    def check_network(self) -> None:
        """Check the weights and the values that they give."""
        if not all(each.isfinite().all() for each in (self._first_values(), *self.network.parameters())):
            raise FloatingPointError("the network gives NaN or infinity")

    def state(self) -> Snapshot:
        """Return the optimiser's moments, the games in progress and the rollout not yet learnt from."""
        return saving.optimiser_tensors(self.optimiser) | saving.rank_tensors(
            self.rank, self.states, self._unlearnt()
        )

    def restore(self, saved: Tensors) -> None:
        """Go on from what `state` gave."""
        saving.restore_optimiser(self.optimiser, saved)
        batch = self.league.batch if self.league else Batch(self.game, len(self.states), 0)
        if saving.restore_rank(self.rank, batch, self._unlearnt(), saved):
            self.states = batch.snapshot()

    def _unlearnt(self) -> dict[str, np.ndarray]:
        return {"samples": self.samples, "actions": self.actions, "targets": self.targets}


class _SampleValues(nn.Module):
    """A network's `sample_values` as a `forward`, which is all that `DistributedDataParallel` follows."""

    def __init__(self, network: ValueNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, samples: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        return self.network.sample_values(samples, actions)


def lambda_returns(rollout: Rollout, discount: float, td_lambda: float) -> np.ndarray:
    """Return each decision's targets, laid out as its values. They are NaN where no decision follows it."""
    players = rollout.values.shape[2]
    seats, movers = np.arange(players), rollout.seats[:, :, None]
    values, best_values = (
        np.take_along_axis(from_mover, (seats - movers) % players, 2)
        for from_mover in (rollout.values, rollout.best_values)
    )
    targets, following = np.empty_like(values), np.full_like(values[:, 0], np.nan)
    for time in reversed(range(values.shape[1])):
        targets[:, time] = np.where(rollout.ended[:, time, None], rollout.rewards[:, time], following)
        errors = targets[:, time] - values[:, time]
        following = discount * (best_values[:, time] + td_lambda * np.where(np.isnan(errors), 0, errors))
    return np.take_along_axis(targets, (seats + movers) % players, 2)
