"""Trains a library's script briefly on HexRot, and gives what a test needs to see.

RLlib needs a process with no network, so this is also a program: proof.py digests | STEPS [ADDRESS]
"""

import hashlib
import json
import runpy
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import hexrot_env
import ludix
from ludix.networks import build_network
from ludix.scripting import Job

GAME = ludix.make_game("hexrot")


def script_of(library):
    return str(Path(__file__).parents[2] / "training" / f"{library}_ppo.py")


def where_rewards_reach_the_loss(library, script):
    if library == "sb3":
        return script["MaskablePPO"], "train", lambda model: model.rollout_buffer.rewards
    if library == "tianshou":
        return script["PPO"], "_update_with_batch", lambda ppo, batch, **_: batch.rew
    if library == "torchrl":
        return script["ClipPPOLoss"], "__call__", lambda loss, batch: batch["next", "reward"]
    from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner

    return PPOTorchLearner, "compute_loss_for_module", lambda learner, batch, **_: batch["rewards"]


def learning_of(library, steps, **settings):
    """The scripts' environments raise on an illegal action, so a run that ends has played none."""
    script, rewards = runpy.run_path(script_of(library)), Counter()
    owner, method, find_rewards = where_rewards_reach_the_loss(library, script)
    original = getattr(owner, method)

    def counting(*arguments, **keywords):
        rewards.update(np.asarray(find_rewards(*arguments, **keywords)).ravel().tolist())
        return original(*arguments, **keywords)

    torch.manual_seed(0)
    # Each start of Ray is slow, and the script's network starts as this one does.
    untrained = build_network(GAME) if library == "rllib" else script["train"](GAME, Job(minutes=0))
    with mock.patch.object(owner, method, counting):
        trained = script["train"](GAME, Job(steps=steps), **settings)
    before, after = (
        ludix.evaluate(GAME, agent, "greedy", games=600).agents[0].score_interval
        for agent in (untrained, trained)
    )
    return {"before": before, "after": after, "wins": rewards[1], "losses": rewards[-1]}


def digests(library, **settings):
    """Of the policies that two runs from one seed learn, and one from another."""
    train, batch, found = runpy.run_path(script_of(library))["train"], hexrot_env.batch(2000, seed=0), []
    for seed in (0, 0, 1):
        agent = ludix.load_agent(
            train(GAME, Job(steps=5000, seed=seed), **settings), batch, temperature=1, seed=0
        )
        found.append(hashlib.sha256(agent.probabilities(agent.turns_of(batch))).hexdigest())
    return found


if __name__ == "__main__":
    from loopback_only import require_loopback_alone

    require_loopback_alone()
    task, *address = sys.argv[1:]
    joining = {"address": address[0], "runners": 1} if address else {}
    print(
        "found",
        json.dumps(
            digests("rllib", runners=1) if task == "digests" else learning_of("rllib", int(task), **joining)
        ),
    )
