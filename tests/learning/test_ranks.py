"""Runs under `torchrun`, and on machines that have an accelerator."""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import pytest
import torch

import ludix
from ludix.networks import FlatValueNetwork, build_network
from ludix.trainer.ranks import Ranks
from small_runs import FLAGS, SMALL, train, weights


def torchrun(*program):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    done = subprocess.run(
        [sys.executable, *launcher, *program],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_two_ranks_in_a_league_stop_together_for_a_callback_and_resume_exactly():
    Path("job.py").write_text(f"""
import torch.distributed, ludix
torch.distributed.init_process_group("gloo")
for algorithm in ("ppo", "td"):
    settings = dict({SMALL}, algorithm=algorithm, steps=6144, checkpoint_every=1024)
    settings["opponents"] = ["past", "greedy"]
    ludix.train("hexrot", out=algorithm + "-whole", **settings)
    run = ludix.train("hexrot", out=algorithm, callback=lambda row: row["steps"] < 3500, **settings)
    assert (run.steps, run.stopped_by) == (3584, "callback")
    ludix.train("hexrot", out=algorithm, resume=True)
torch.distributed.barrier()
torch.distributed.destroy_process_group()
""")
    torchrun("job.py")
    assert weights("ppo") == weights("ppo-whole") and weights("td") == weights("td-whole")


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_two_ranks_play_their_own_games_and_end_with_the_same_weights(algorithm):
    Path("job.py").write_text(f"""
import os, pathlib, json, torch.distributed, ludix
torch.distributed.init_process_group("gloo")
run = ludix.train("hexrot", out="run", steps=2048, checkpoint_every=1024, algorithm="{algorithm}", **{SMALL})
run = ludix.train("hexrot", out="run", steps=4096, resume=True)
weights = {{name: tensor.tolist() for name, tensor in run.network.state_dict().items()}}
pathlib.Path(os.environ["RANK"] + ".json").write_text(json.dumps(weights))
torch.distributed.barrier()
torch.distributed.destroy_process_group()
""")
    command = f"-m ludix train hexrot --algorithm {algorithm} --steps 1024 --out command".split()
    torchrun("job.py")
    assert torchrun(*command, *FLAGS).count("Saved") == 1
    assert json.loads(Path("0.json").read_text()) == json.loads(Path("1.json").read_text()) == weights("run")
    saved = ludix.read_checkpoint("run/resume.safetensors").tensors()
    assert not set(saved["rank0/streams"].tolist()) & set(saved["rank1/streams"].tolist())
    assert [row["steps"] for row in ludix.read_metrics("run")] == list(range(0, 4097, 512))
    assert ludix.train("hexrot", out="run", resume=True, steps=4352).steps == 4352  # and one rank can go on


def test_ranks_train_on_the_cpu_where_torch_sees_an_accelerator():
    Path("job.py").write_text(f"""
import torch, ludix
torch._C._get_accelerator = lambda: torch.device("cuda")
ludix.train("hexrot", out="run", steps=512, **{SMALL})
""")
    torchrun("job.py")
    assert ludix.read_checkpoint("run").training["ranks"] == 2


def test_with_cuda_objects_go_by_gloo_and_nccl_starts_only_once_the_device_is_set(monkeypatch):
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
    monkeypatch.setattr(torch.cuda, "set_device", calls.set_device)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    ranks, network = Ranks(), mock.Mock(parameters=lambda: iter([mock.Mock(is_cuda=True)]))
    with ranks.joined():
        ranks.from_writer(dict), ranks.device("cuda"), ranks.synchronised(network), ranks.gather(0)
    assert {call.args[2] for call in calls.all_gather_object.call_args_list} == {"gloo"}
    order = [mock.call.init_process_group("gloo"), mock.call.set_device(torch.device("cuda:1"))]
    order += [mock.call.new_group(backend="nccl"), mock.call.wrap(network, process_group="nccl")]
    assert [call for call in calls.mock_calls if call in order] == order


def test_ranks_on_one_machine_cannot_be_put_on_one_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name, value in {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    assert Ranks().device("cuda") == torch.device("cuda:1")
    with pytest.raises(ValueError, match="cannot share cuda:0"):
        Ranks().device("cuda:0")


@pytest.mark.parametrize(("device", "threads"), [("cpu", 2), ("mps", 1)])
def test_a_td_league_uses_mps_from_one_thread(monkeypatch, device, threads):
    class OnDevice(str):
        type = device

    used = {threading.get_ident()}
    monkeypatch.setattr(FlatValueNetwork, "device", OnDevice("cpu"))
    network = build_network(ludix.make_game("hexrot"), 4, "flat_values")
    network.layers.register_forward_hook(lambda *_: used.add(threading.get_ident()))
    train(algorithm="td", network=network, opponents="pretrained", threads=2, steps=256)
    assert len(used) == threads
