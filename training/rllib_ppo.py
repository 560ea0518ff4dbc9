"""Self-play with RLlib's PPO on the AEC environment: python training/rllib_ppo.py hexrot

Ray asks cloud metadata addresses when it starts: docs/how-to/libraries.md keeps it off the network.
"""

from typing import Any

import torch

import ludix
from ludix.extras import needs
from ludix.networks import logits_and_values
from ludix.scripting import Job, rate_against_bots, read_flags, value_weight_of
from ludix_core import Game, GameEnv

with needs("rllib", SystemExit):
    import ray
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
    from ray.tune.registry import register_env


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module would flatten the mask into the observation, and ignore it."""

    def setup(self) -> None:
        game = ludix.make_game(self.model_config["game"], **self.model_config["options"])
        self.network = Job(network=self.model_config.get("network")).new_network(
            game, symbolix="symbolix_lines"
        )

    def _logits_and_values(self, batch: dict[str, Any]) -> tuple[torch.Tensor, torch.Tensor]:
        legal = batch[Columns.OBS]["action_mask"].bool()
        return logits_and_values(self.network, batch[Columns.OBS]["observation"], legal)

    def _forward(self, batch: dict[str, Any], **keywords: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self._logits_and_values(batch)[0]}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self._logits_and_values(batch)[1]


def train(game: Game, job: Job, runners: int = 2, address: str | None = None) -> torch.nn.Module:
    job.prepare()
    if address:
        ray.init(address)
    else:
        ray.init("local", num_cpus=runners + 1, include_dashboard=False)
    register_env("ludix", lambda config: PettingZooEnv(GameEnv(game)))
    described = {"game": game.name, "options": game.options.as_dict(), "network": job.network}
    module = RLModuleSpec(MaskedModule, model_config=described)
    value_weight = value_weight_of(job.new_network(game, symbolix="symbolix_lines"))
    config = (
        PPOConfig()
        .environment("ludix", disable_env_checking=True)  # the check plays illegal actions
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .fault_tolerance(restart_failed_env_runners=False)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=module)
        .training(train_batch_size_per_learner=4096, minibatch_size=256, num_epochs=2, lr=3e-3, lambda_=0.6)
        .training(entropy_coeff=0.02, vf_loss_coeff=value_weight, clip_param=0.2, use_kl_loss=False)
        .debugging(seed=job.seed, log_sys_usage=False)
    )
    try:
        algorithm = config.build_algo()
        steps, goes_on = 0, job.timer()
        while goes_on(steps):
            steps = int(algorithm.train()["num_env_steps_sampled_lifetime"])
        print(f"Trained for {steps:,} steps.")
        return algorithm.get_module("shared").network
    finally:
        ray.shutdown()


if __name__ == "__main__":
    game, job, extras = read_flags(
        __doc__,
        runners="how many env runners (default: 2)",
        address="join the Ray cluster at HOST:PORT, or auto",
    )
    if not (runners := extras.get("runners", "2")).isdecimal():
        raise SystemExit(f"error: runners must be a whole number, not {runners!r}")
    rate_against_bots(game, train(game, job, int(runners), extras.get("address")), job.eval_games)
