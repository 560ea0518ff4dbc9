"""Resuming destroys nothing, and goes on with the run that was saved."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import ludix
from ludix.networks import build_network
from small_runs import Own, train, weights


def resume(**changes):
    return ludix.train("hexrot", out="run", resume=True, quiet=True, **{"steps": 1024} | changes)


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
def test_a_network_of_any_precision_learns_and_resumes_exactly(make, precision):
    def network(game):
        return make(game).to(precision)

    steady = {"network": network, "final_learning_rate": 1e-5, "learning_rate": 1e-5, "final_entropy": 0.03}
    train(out="run", **steady)
    resumed, whole = resume(network=network), train(steps=1024, **steady)
    saves = [ludix.read_checkpoint(run.folder / "resume.safetensors").tensors() for run in (resumed, whole)]
    assert all(torch.equal(saves[0][name], saves[1][name]) for name in saves[1])
    assert {each.dtype for each in whole.network.parameters()} == {precision}
    if make is build_network and precision != torch.float64:
        run = ludix.train("hexrot", network=network, steps=150_000, eval_games=0, checkpoint_every=10**9)
        assert ludix.evaluate("hexrot", run.network, "greedy", games=200).agents[0].score > 0.7


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize(
    ("kind", "algorithm"),
    [("symbolix_afterstates", "ppo"), ("symbolix_lines", "ppo"), ("symbolix_patterns", "td")],
)
def test_the_symbolix_networks_train_from_half_precision(kind, algorithm, precision):
    run = train(
        "symbolix", algorithm=algorithm, network=lambda game: build_network(game, 32, kind).to(precision)
    )
    assert weights(run) != weights(run.folder / "checkpoints" / f"step-{0:012d}.safetensors")
    assert json.dumps(ludix.read_metrics(run), allow_nan=False)
