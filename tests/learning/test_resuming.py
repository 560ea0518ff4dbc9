"""Resuming destroys nothing, and goes on with the run that was saved."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from torch.nn.utils import parameters_to_vector

import ludix
from ludix.networks import build_network
from small_runs import Counting, Own, train, weights


def resume(**changes):
    return ludix.train("hexrot", out="run", resume=True, quiet=True, **{"steps": 1024} | changes)


MIX = {"self": 0.3, "past": 0.5, "greedy": 0.2}
SHORT_GAMES = {"game": "symbolix", "quiet_limit": 6, "width": 32}
RUNS = {
    "ppo": {"game": "hexrot", "opponents": MIX},
    "td": {"game": "hexrot", "algorithm": "td", "opponents": MIX},
    "afterstates": SHORT_GAMES | {"players": 3, "opponents": MIX, "shaping": 0.1, "symmetries": True},
    "patterns": SHORT_GAMES | {"players": 3, "algorithm": "td", "level": "advanced"},
    "an opponent that remembers": SHORT_GAMES | {"opponents": {Counting: 1, "past": 1}},
    "half precision": {"game": "hexrot", "network": lambda game: Own(game).bfloat16()},
}


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_run_resumes_to_the_same_save_and_metrics(name):
    settings = RUNS[name] | {"steps": 2048, "checkpoint_every": 512, "threads": 2}
    whole = train(**settings)
    stopped = train(out="run", callback=lambda row: row["steps"] < 1280, **settings)
    assert (stopped.steps, stopped.stopped_by) == (1280, "callback") and weights(stopped) != weights(whole)
    resumed = train(out="run", resume=True, **settings)
    assert weights("run/resume.safetensors") == weights(whole.folder / "resume.safetensors")
    untimed = {"seconds": 0, "steps_per_second": 0}
    rows = [[row | untimed for row in ludix.read_metrics(run)] for run in (whole, resumed)]
    assert rows[0] == rows[1] and resumed.stopped_by is None


def test_it_refuses_an_init_that_it_did_not_begin_with():
    train(out="run"), train(out="begun", init="pretrained")
    with pytest.raises(ValueError, match="init=None and cannot resume with pretrained"):
        resume(init="pretrained")
    assert train(out="begun", resume=True, init="Pretrained", steps=768).steps == 768
    Path("run/settings.toml").write_text('init = "pretrained"\n' + Path("run/settings.toml").read_text())
    with pytest.raises(ValueError, match="saved with init=None"):
        resume()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rank0/rollout/actions", lambda tensor: tensor + 1000),
        ("rank0/rollout/seats", lambda tensor: tensor + 7),
        ("optimiser/0/exp_avg", lambda tensor: tensor[:1]),
        ("optimiser/outline", lambda tensor: torch.tensor(list(b'{"state": 3}'), dtype=torch.uint8)),
    ],
)
def test_a_damaged_save_is_refused_before_compiled_code_reads_it(name, damage):
    run = train(out="run")
    save = ludix.read_checkpoint("run/resume.safetensors")
    rest = {key: damage(each) if key == name else each for key, each in save.tensors().items() if "/" in key}
    ludix.save_checkpoint(save.path, run.game, run.network, save.training, rest)
    with pytest.raises(ValueError, match="resume.safetensors is damaged"):
        resume()


def contents():
    return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


@pytest.mark.parametrize("left", ["latest.safetensors", "best.safetensors", "metrics.jsonl", "checkpoints"])
def test_a_run_that_has_lost_its_save_is_refused_whatever_is_left_of_it(left):
    train(out="run")
    for path in Path("run").iterdir():
        if path.name not in (left, "settings.toml", ".lock"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    before = contents()
    with pytest.raises(ValueError, match="--init"):
        resume()
    assert contents() == before


def test_unrated_weights_never_replace_a_rated_best():
    run = train(out="run", eval_games=4)
    best = run.best.read_bytes()
    assert resume(eval_games=0).steps == 1024 and run.best.read_bytes() == best
    unrated = train()
    assert weights(unrated.best) == weights(unrated.latest)


@pytest.mark.parametrize(("old", "new"), [("shoe_passes = 2", "3"), ("horizon = 8", "9"), ("seed = 0", "1")])
def test_settings_that_were_edited_are_checked_against_the_save(old, new):
    settings = train(out="run").folder / "settings.toml"
    settings.write_text(settings.read_text().replace(old, old[:-1] + new))
    before = contents()
    with pytest.raises(ValueError, match=f"saved with {old.replace(' ', '')}, but .* now gives {new}"):
        resume()
    assert contents() == before


def test_the_length_may_be_edited_and_comments_are_kept():
    settings = train(out="run").folder / "settings.toml"
    settings.write_text(edited := settings.read_text().replace("steps = 512", "steps = 768  # longer"))
    assert resume(steps=None).steps == 768 and settings.read_text() == edited


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
        lambda text: text.strip().encode(),
        lambda text: f"my note\n\n{text}".encode(),
    ],
    ids=["UTF-16", "old line ends", "no last line end", "a note"],
)
@pytest.mark.filterwarnings("ignore:.*such as 'my note'")
def test_metrics_as_people_save_them(saved):
    metrics, rows = train(out="run").folder / "metrics.jsonl", ludix.read_metrics("run")
    metrics.write_bytes(content := saved(metrics.read_text()))
    assert ludix.read_metrics("run") == rows == ludix.read_metrics(resume())[:3]
    assert len(ludix.read_metrics("run")) == 5 and (b"note" in content) == ("my note" in metrics.read_text())


def test_a_damaged_row_of_metrics_is_not_passed_over_in_silence():
    Path("metrics.jsonl").write_text('{"steps": 0}\n{"steps": 1,}\n{"steps": 2}\n')
    with pytest.warns(UserWarning, match='"steps": 1,'):
        assert ludix.read_metrics(".") == [{"steps": 0}, {"steps": 2}]


@pytest.mark.parametrize(
    "damage",
    [b"steps,entropy\n", b'{"steps": 0, "\xe9": 1}\n', bytes(3000) + b"\n"],
    ids=["CSV", "a byte", "zeros"],
)
@pytest.mark.filterwarnings("ignore:.*lines that are not metrics")
def test_a_damaged_log_never_blocks_a_sound_save_and_is_not_erased(damage):
    metrics = train(out="run").folder / "metrics.jsonl"
    metrics.write_bytes(damage + metrics.read_bytes())
    assert [row["steps"] for row in ludix.read_metrics(resume())] == [0, 256, 512, 768, 1024]
    assert metrics.read_bytes().startswith(damage[:12])


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16, torch.float64], ids=str)
@pytest.mark.parametrize("make", [Own, build_network], ids=["own", "built in"])
def test_a_network_keeps_its_precision_and_loses_no_small_step(make, precision):
    def moved_by(precision):
        torch.manual_seed(0)
        network = make(ludix.make_game("hexrot")).to(torch.bfloat16).to(precision)
        before = parameters_to_vector(network.parameters()).float()
        train(network=network, steps=1024, learning_rate=2e-5, final_learning_rate=2e-5, epochs=20)
        assert {each.dtype for each in network.parameters()} == {precision}
        return (parameters_to_vector(network.parameters()).float() - before)[before.abs() > 0.03].abs().mean()

    # In `bfloat16`, each single step is lost on weights of that size.
    assert 0.6 < moved_by(precision) / moved_by(torch.float32) < 1.6


@pytest.mark.parametrize(
    ("kind", "algorithm"),
    [("symbolix_afterstates", "ppo"), ("symbolix_lines", "ppo"), ("symbolix_patterns", "td")],
)
def test_the_symbolix_networks_train_from_half_precision(kind, algorithm):
    run = train("symbolix", algorithm=algorithm, network=lambda game: build_network(game, 32, kind).half())
    assert weights(run) != weights(run.folder / "checkpoints" / f"step-{0:012d}.safetensors")
    assert json.dumps(ludix.read_metrics(run), allow_nan=False)
