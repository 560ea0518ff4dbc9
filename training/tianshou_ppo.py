"""Self-play with Tianshou's PPO: python training/tianshou_ppo.py hexrot"""

from typing import Any

import gymnasium
import torch

from ludix.extras import needs
from ludix.networks import logits_and_values
from ludix.scripting import Job, rate_against_bots, read_flags, value_weight_of
from ludix.single_agent import SeatEnv
from ludix_core import Game

with needs("tianshou", SystemExit):
    from tianshou.algorithm import PPO
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.torch_utils import policy_within_training_step

GAMES, ROLLOUT = 64, 4096


class WithMask(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Tianshou's convention for masks. Its multi-agent collector would drop the losers' rewards."""

    def __init__(self, env: SeatEnv) -> None:
        super().__init__(env)
        mask = gymnasium.spaces.MultiBinary(env.game.action_count)
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation: Any) -> dict[str, Any]:
        return {"obs": observation, "mask": self.get_wrapper_attr("action_masks")()}


class Head(torch.nn.Module):
    """The actor or the critic, from one network. Tianshou's PPO leaves the masking to it."""

    def __init__(self, network: torch.nn.Module, is_actor: bool) -> None:
        super().__init__()
        self.network, self.is_actor = network, is_actor

    def forward(self, obs: Any, state: Any = None, info: Any = None) -> Any:
        legal = torch.as_tensor(obs.mask).bool()
        logits, values = logits_and_values(self.network, torch.as_tensor(obs.obs), legal)
        return (logits, state) if self.is_actor else values


def train(game: Game, job: Job) -> torch.nn.Module:
    job.prepare()
    network = job.new_network(game, symbolix="symbolix_lines")
    # The other seats sample from the network as it learns.
    options = {"opponent": network, "temperature": 1.0, "on_illegal": "raise", **game.options.as_dict()}
    envs = DummyVectorEnv([lambda: WithMask(SeatEnv(game.name, final_mask="ones", **options))] * GAMES)
    envs.seed(job.seed * GAMES)
    policy = DiscreteActorPolicy(
        actor=Head(network, is_actor=True),
        dist_fn=lambda logits: torch.distributions.Categorical(logits=logits),
        action_space=envs.action_space[0],
    )
    critic, optimiser = Head(network, is_actor=False), AdamOptimizerFactory(lr=3e-3)
    ppo = PPO(
        policy=policy,
        critic=critic,
        optim=optimiser,
        gae_lambda=0.6,
        ent_coef=0.02,
        vf_coef=value_weight_of(network),
    )
    collector = Collector(ppo, envs, VectorReplayBuffer(ROLLOUT, GAMES))
    collector.reset()
    goes_on = job.timer()
    with policy_within_training_step(policy):
        while goes_on(collector.collect_step):
            collector.collect(n_step=ROLLOUT)
            ppo.update(collector.buffer, batch_size=256, repeat=2)
            collector.reset_buffer(keep_statistics=True)
    print(f"Trained for {collector.collect_step:,} steps.")
    return network


if __name__ == "__main__":
    game, job, _ = read_flags(__doc__)
    rate_against_bots(game, train(game, job), job.eval_games)
