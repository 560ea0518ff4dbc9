"""Runs under `torchrun`, and on machines that have an accelerator."""

import functools
import os
import socket
import subprocess
import sys
from unittest import mock

import pytest
import torch

import ludix
from forking import Forked
from ludix.trainer.distributed import Ranks
from own_code import Magnet
from small_runs import FLAGS, train, weights

LOOPBACK = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


def on_two_ranks(program):
    """Runs `program` in two processes, with the variables that `torchrun` sets."""
    shared = LOOPBACK | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}

    def as_rank(rank):
        os.environ.update(shared, RANK=rank, LOCAL_RANK=rank, LOCAL_WORLD_SIZE="2")
        program()

    for process in [Forked(functools.partial(as_rank, rank)) for rank in "01"]:
        status, output = process.finish()
        assert status == 0, output


def test_the_command_runs_under_torchrun():
    train()  # so that the ranks do not both compile
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = ["-m", "ludix", "train", "hexrot", "--steps=1024", "--out=run", *FLAGS]
    done = subprocess.run(
        [sys.executable, *launcher, f"--master-port={free_port()}", *command],
        env=os.environ | LOOPBACK,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and done.stdout.count("Saved") == 1, done.stderr
    assert ludix.read_checkpoint("run").training["ranks"] == 2


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_two_ranks_in_a_league_stop_together_for_a_callback_and_resume_exactly(algorithm):
    settings = {
        "algorithm": algorithm,
        "steps": 6144,
        "checkpoint_every": 1024,
        "opponents": ["past", "greedy"],
        "threads": 2,
    }

    def program():
        torch.distributed.init_process_group("gloo")
        train(out="whole", **settings)
        run = train(out="run", callback=lambda row: row["steps"] < 3500, **settings)
        assert (run.steps, run.stopped_by) == (3584, "callback")
        ludix.train("hexrot", out="run", resume=True)

    train(**settings | {"steps": 1})
    on_two_ranks(program)
    assert weights("run") == weights("whole")


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_two_ranks_play_their_own_games_and_end_with_the_same_weights(algorithm):
    def program():
        torch.distributed.init_process_group("gloo")
        ludix.train("hexrot", out="run", resume=True, steps=4096)
        run = train(out="new", algorithm=algorithm, steps=2048)
        ludix.save_checkpoint(f"{os.environ['RANK']}.safetensors", "hexrot", run.network)

    train(out="run", algorithm=algorithm)
    on_two_ranks(program)
    assert weights("0.safetensors") == weights("1.safetensors") == weights("new")
    assert [row["steps"] for row in ludix.read_metrics("new")] == list(range(0, 2049, 512))
    for run in ("run", "new"):  # one rank began the first, and can go on with either
        saved = ludix.read_checkpoint(f"{run}/resume.safetensors").tensors()
        assert not set(saved["rank0/streams"].tolist()) & set(saved["rank1/streams"].tolist())
        assert ludix.train("hexrot", out=run, resume=True, steps=4352).steps == 4352


def test_ranks_train_on_the_cpu_where_torch_sees_an_accelerator():
    def program():
        torch._C._get_accelerator = lambda: torch.device("cuda")
        train(out="run")

    on_two_ranks(program)
    assert ludix.read_checkpoint("run").training["ranks"] == 2


def test_with_cuda_objects_go_by_gloo_and_gradients_by_nccl(monkeypatch):
    calls = mock.Mock(
        **{"new_group.side_effect": lambda backend: backend, "is_nccl_available.return_value": True}
    )
    for name in (
        "init_process_group",
        "destroy_process_group",
        "new_group",
        "all_gather_object",
        "is_nccl_available",
    ):
        monkeypatch.setattr(torch.distributed, name, getattr(calls, name))
    monkeypatch.setattr(torch.nn.parallel, "DistributedDataParallel", calls.wrap)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    ranks, network = Ranks(), mock.Mock(parameters=lambda: iter([mock.Mock(is_cuda=True)]))
    with ranks.joined():
        ranks.from_writer(dict), ranks.device("cuda"), ranks.synchronised(network), ranks.gather(0)
    assert {call.args[2] for call in calls.all_gather_object.call_args_list} == {"gloo"}
    order = [mock.call.init_process_group("gloo")]
    order += [mock.call.new_group(backend="nccl"), mock.call.wrap(network, process_group="nccl")]
    assert [call for call in calls.mock_calls if call in order] == order


def test_ranks_on_one_machine_cannot_be_put_on_one_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name, value in {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    assert Ranks().device("cuda") == torch.device("cuda:1")
    with pytest.raises(ValueError, match="cannot share cuda:0"):
        Ranks().device("cuda:0")


@pytest.mark.parametrize("network", ["symbolix_afterstates", "gru"])
def test_a_subclass_that_runs_the_network_again_keeps_its_ranks_in_step(network):
    def program():
        run = train("symbolix-small-v0", algorithm=Magnet, network=network, steps=2048, threads=2)
        torch.save(run.network.state_dict(), f"rank{os.environ['RANK']}.pt")

    train("symbolix-small-v0", algorithm=Magnet, network=network, steps=1)
    on_two_ranks(program)
    torch.testing.assert_close(torch.load("rank0.pt"), torch.load("rank1.pt"), rtol=0, atol=0)
