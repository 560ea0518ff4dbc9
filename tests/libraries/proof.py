"""Trains a library's script briefly on HexRot, and prints what a test needs to see as JSON.

The rewards are counted where the library computes its loss. The scripts' environments raise on an
illegal action, so a run that ends has played none.
"""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import ludix
from ludix.scripting import Job

rewards = Counter()


def spy_on(owner, method, find_rewards):
    original = getattr(owner, method)

    def counting(*arguments, **keywords):
        rewards.update(np.asarray(find_rewards(*arguments, **keywords)).ravel().tolist())
        return original(*arguments, **keywords)

    setattr(owner, method, counting)


def main(library, steps, address=None):
    script = runpy.run_path(str(Path(__file__).parents[2] / "training" / f"{library}_ppo.py"))
    if library == "sb3":
        spy_on(script["MaskablePPO"], "train", lambda model: model.rollout_buffer.rewards)
    elif library == "tianshou":
        spy_on(script["PPO"], "_update_with_batch", lambda ppo, batch, **_: batch.rew)
    elif library == "torchrl":
        spy_on(script["ClipPPOLoss"], "__call__", lambda loss, batch: batch["next", "reward"])
    else:
        from loopback_only import require_loopback_alone
        from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner

        require_loopback_alone()
        spy_on(PPOTorchLearner, "compute_loss_for_module", lambda learner, batch, **_: batch["rewards"])

    import torch

    from ludix.networks import build_network

    game = ludix.make_game("hexrot")
    if library == "rllib":  # each start of Ray is slow, and the script's network starts as this one does
        torch.manual_seed(0)
        untrained = build_network(game)
    else:
        untrained = script["train"](game, Job(minutes=0))
    trained = script["train"](game, Job(steps=int(steps)), **({"address": address} if address else {}))
    before, after = (
        ludix.evaluate(game, agent, "greedy", games=600).agents[0] for agent in (untrained, trained)
    )
    print(
        json.dumps(
            {
                "before": before.score_interval,
                "after": after.score_interval,
                "wins": rewards[1],
                "losses": rewards[-1],
            }
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
