"""Self-play with TorchRL's PPO: python training/torchrl_ppo.py hexrot"""

from typing import Any

import torch

from ludix.extras import needs
from ludix.networks import logits_and_values
from ludix.scripting import Job, rate_against_bots, read_flags, value_weight_of
from ludix.single_agent import SeatVectorEnv
from ludix_core import Game

with needs("torchrl", SystemExit):
    from tensordict import TensorDict
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.data import Binary, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase
    from torchrl.modules import MaskedCategorical, ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE

GAMES, ROLLOUT, MINIBATCH = 256, 8192, 512


class Seats(EnvBase):
    """The one-seat view: on the AEC environment, final rewards land on rows of seats that are not acting."""

    def __init__(self, games: SeatVectorEnv) -> None:
        super().__init__(batch_size=[games.num_envs])
        self.games, rows, game = games, games.num_envs, games.game
        mask = Binary(shape=(rows, game.action_count), dtype=torch.bool)
        self.observation_spec = Composite(
            observation=Unbounded((rows, game.layout.size)), mask=mask, shape=[rows]
        )
        self.action_spec = Categorical(game.action_count, shape=[rows])
        self.reward_spec = Unbounded((rows, 1))  # without it, the collector drops the rewards

    def _reset(self, tensordict: Any = None) -> Any:
        ended = None if tensordict is None else tensordict.get("_reset", None)
        observations, _ = self.games.reset(
            options=None if ended is None else {"reset_mask": ended[:, 0].numpy()}
        )
        return TensorDict({"observation": observations, "mask": self.games.action_masks()}, self.batch_size)

    def _step(self, tensordict: Any) -> Any:
        observations, rewards, ended, _, _ = self.games.step(tensordict["action"].numpy())
        outcome = {
            "reward": rewards[:, None].astype("float32"),
            "done": ended[:, None],
            "terminated": ended[:, None],
        }
        return TensorDict(
            {"observation": observations, "mask": self.games.action_masks(), **outcome}, self.batch_size
        )

    def _set_seed(self, seed: int | None) -> None:
        self.games.reset(seed=seed)


class Heads(torch.nn.Module):
    """TorchRL wants values as a column, and leading dimensions for the game and the time."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits, values = logits_and_values(self.network, observations.flatten(0, -2), masks.flatten(0, -2))
        return logits.view(masks.shape), values.view(*masks.shape[:-1], 1)


def train(game: Game, job: Job) -> torch.nn.Module:
    job.prepare()
    network = job.new_network(game, symbolix="symbolix_lines")
    # The other seats sample from the network as it learns.
    options = {"opponent": network, "temperature": 1.0, "on_illegal": "raise", **game.options.as_dict()}
    env = Seats(SeatVectorEnv(game.name, GAMES, autoreset_mode="Disabled", **options))
    env.set_seed(job.seed)
    actor = ProbabilisticActor(
        TensorDictModule(Heads(network), ["observation", "mask"], ["logits", "_"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(Heads(network), ["observation", "mask"], ["_", "state_value"])
    # The Symbolix network's compiled first layer cannot run under vmap.
    advantages = GAE(gamma=0.99, lmbda=0.6, value_network=critic, average_gae=True, deactivate_vmap=True)
    ppo = ClipPPOLoss(
        actor,
        critic,
        entropy_coeff=0.02,
        critic_coeff=value_weight_of(network),
        loss_critic_type="l2",
        functional=False,
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    steps, goes_on = 0, job.timer()
    for rollout in Collector(env, actor, frames_per_batch=ROLLOUT, auto_register_policy_transforms=False):
        if not goes_on(steps):
            break
        with torch.no_grad():
            decisions = advantages(rollout).reshape(-1)
        for rows in torch.randperm(ROLLOUT).split(MINIBATCH):
            losses = ppo(decisions[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        steps += ROLLOUT
    print(f"Trained for {steps:,} steps.")
    return network


if __name__ == "__main__":
    game, job, _ = read_flags(__doc__)
    rate_against_bots(game, train(game, job), job.eval_games)
