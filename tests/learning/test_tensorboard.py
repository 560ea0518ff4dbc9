"""What TensorBoard's own readers make of a run."""

import json
from pathlib import Path

import pytest
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.context import RequestContext
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.hparams import backend_context, metadata

import ludix
from small_runs import train


def served(folder):
    runs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(folder)
    runs.Reload()
    return runs


def test_the_first_resume_purges_the_steps_after_the_save():
    saves = []
    train(
        out="run", steps=1280, callback=lambda row: saves.append(Path("run/resume.safetensors").read_bytes())
    )
    Path("run/resume.safetensors").write_bytes(saves[2])  # as if it had been killed before it saved again
    left_open = EventAccumulator("run/tensorboard").Reload()
    assert left_open.Scalars("entropy")[-1].step == 1280
    rows = ludix.read_metrics(train(out="run", resume=True, steps=1536))[1:]
    for each in (left_open, EventAccumulator("run/tensorboard")):
        shown = [(event.step, event.value) for event in each.Reload().Scalars("entropy")]
        assert shown == [(row["steps"], pytest.approx(row["entropy"])) for row in rows]
    assert [event.step for event in served("run").Tensors("tensorboard", "entropy")] == [
        row["steps"] for row in rows
    ]


def test_runs_of_both_algorithms_show_all_their_settings_side_by_side():
    train(), train(algorithm="td")
    provider = data_provider.MultiplexerDataProvider(served("runs"), "runs")
    context, request = backend_context.Context(TBContext(data_provider=provider)), RequestContext()
    experiment = context.experiment_from_metadata(
        request,
        "",
        True,
        context.hparams_metadata(request, ""),
        context.hparams_from_data_provider(request, "", None),
    )
    assert {"gae_lambda", "td_lambda", "algorithm"} <= {each.name for each in experiment.hparam_infos}
    assert "entropy" in {each.name.tag for each in experiment.metric_infos}


def test_tensorboard_gets_the_settings_in_the_runs_own_events():
    run = train(entropy=0.125, max_card=3, opponents="greedy")
    assert all(path.is_file() for path in (run.folder / "tensorboard").iterdir())
    content = EventAccumulator(str(run.folder / "tensorboard")).Reload().PluginTagToContent("hparams")
    given = metadata.parse_session_start_info_plugin_data(content[metadata.SESSION_START_INFO_TAG]).hparams
    assert (given["entropy"].number_value, given["max_card"].number_value) == (0.125, 3)
    assert json.loads(given["opponents"].string_value) == {"greedy": 1}
