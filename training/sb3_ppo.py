"""Self-play with Stable-Baselines3's MaskablePPO: python training/sb3_ppo.py hexrot"""

from typing import Any

import torch

from ludix.extras import needs
from ludix.networks import logits_and_values
from ludix.scripting import Job, rate_against_bots, read_flags
from ludix_core import Game

with needs("sb3", SystemExit):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

    from ludix.single_agent.sb3 import SeatVecEnv


class Policy(MaskableActorCriticPolicy):
    """A network from observations and masks to logits as the actor, beside the library's own critic."""

    def __init__(self, *arguments: Any, game: Game, job: Job | None = None, **keywords: Any) -> None:
        super().__init__(*arguments, net_arch={"pi": [], "vf": [64, 64]}, **keywords)
        self.actor = (job or Job()).new_network(game, symbolix="symbolix_lines")
        self.optimizer.add_param_group({"params": self.actor.parameters()})

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        legal = torch.as_tensor(action_masks).reshape(len(obs), -1).bool()
        return self.action_dist.proba_distribution(logits_and_values(self.actor, obs, legal)[0])

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()


def train(game: Game, job: Job) -> MaskablePPO:
    job.prepare()
    # These Symbolix networks see what an action leaves. Any other needs denser rewards, and to explore more.
    is_from_scratch = game.name == "symbolix" and job.network not in (
        None,
        "symbolix_lines",
        "symbolix_afterstates",
    )
    options = game.options.as_dict() | {"shaping": 0.25 if is_from_scratch else 0.0}
    env = SeatVecEnv(game.name, 256, on_illegal="raise", temperature=1.0, **options)
    model = MaskablePPO(
        Policy,
        env,
        policy_kwargs={"game": game, "job": job},
        n_steps=16 if is_from_scratch else 32,
        batch_size=256 if is_from_scratch else 512,
        n_epochs=1,
        learning_rate=2e-3,
        gae_lambda=0.8,
        ent_coef=0.05 if is_from_scratch else 0.02,
        seed=job.seed,
        device="cpu",
    )
    env.set_opponent(model.policy.actor)  # the other seats sample from the network as it learns
    goes_on = job.timer()
    while goes_on(model.num_timesteps):
        model.learn(model.n_steps * env.num_envs, reset_num_timesteps=False)
    print(f"Trained for {model.num_timesteps:,} steps.")
    return model


if __name__ == "__main__":
    game, job, _ = read_flags(__doc__)
    rate_against_bots(game, train(game, job), job.eval_games)
