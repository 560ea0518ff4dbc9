"""Write the reference and the docs' other tables from the code: make docs"""

import dataclasses
import inspect
import re

import ludix
from documentation import observation_table, options_table
from helpers import ROOT
from ludix.learners.registry import ALGORITHMS
from ludix.learners.settings import PPOSettings
from ludix.networks.registry import NETWORKS
from ludix_core.options import Options
from release.interface import arguments_of, import_module

# A name is public because it is listed here. Each entry is a module, a name in it, and that class's members.
CALLED = {
    "Environments": """
        symbolix_env:env symbolix_env:batch symbolix_env:raw_env
        hexrot_env:env hexrot_env:batch hexrot_env:raw_env
        ludix:make_env ludix:make_game symbolix_env.options:SymbolixOptions hexrot_env.options:HexRotOptions
        ludix_core:GameEnv observation_space action_space reset start_from step observe last agent_iter
            state state_slices state_space legal_moves parse_move position view snapshot resample outcomes
            record history svg render close
        ludix_core.envs.aec:Outcome
        ludix_core:Batch observations masks seats finished step random_actions reset observe state
            state_slices position set_positions streams snapshot restore resample env
        ludix_core.history:History start observations
        ludix_core.history:Move
    """,
    "One seat's view": """
        ludix.single_agent:SeatEnv reset step action_masks set_opponent snapshot as_aec render
        ludix.single_agent:SeatVectorEnv reset step action_masks set_opponent snapshot render
        ludix.single_agent.sb3:SeatVecEnv reset action_masks set_opponent snapshot env_method
            get_attr set_attr
        ludix.single_agent:IllegalActionWarning
    """,
    "OpenSpiel": """
        ludix.openspiel:load_game
        ludix.openspiel:SpielGame new_initial_state deserialize_state
        ludix.openspiel:SpielState position resample_from_infostate serialize
        ludix.openspiel:AgentBot step
    """,
    "Agents and search": """
        ludix:load_agent ludix.agents:OtherOptionsWarning ludix.agents.stable_baselines:SB3Network
        ludix:search ludix_core.search:SearchResult
    """,
    "Training": """
        ludix:train ludix.learners.settings:PPOSettings ludix.learners.settings:TDSettings
        ludix.trainer.run:Run folder latest best
        ludix:TrainingError ludix:read_metrics ludix:plot_runs ludix:read_checkpoint
        ludix.checkpoints:Checkpoint tensors build
        ludix:save_checkpoint ludix:export_onnx
    """,
    "Networks": """
        ludix.networks:make_network ludix.networks:build_network ludix.networks:policy_and_value
        ludix.networks:logits_and_values symbolix_env.geometry:planes symbolix_env.geometry:compact_planes
        ludix_core.layout:Symmetry
    """,
    "Evaluation": """
        ludix:evaluate ludix:evaluate_history
        ludix.arena:Report as_dict as_csv
        ludix.arena:AgentResult ludix.arena:UnsavedError ludix:compare ludix.arena:Comparison
        ludix:exploit ludix:exploitability ludix:collect
        hexrot_env.solver:Solver value action_values values_of_states summary
    """,
    "Tasks": """
        ludix.tasks:Task ludix:benchmark
        ludix.arena:Benchmark as_dict
        ludix.arena:RunResult
    """,
    "Playing and records": """
        ludix:play ludix:replay ludix:load_record ludix:load_records ludix:save_gif ludix:save_html
        ludix_core:Record actions of_actions states views transitions dumps save
        ludix:review
        ludix.reviewing:Review mistakes strokes_of_luck totals svg
        ludix.reviewing:ReviewedMove verdict
    """,
}
EXTENDED = {
    "An agent": """
        ludix:Agent seed probabilities choose advice games_ended is_myopic weights_hash turns_of act
        ludix:Turns of_batch observations masks imagined_states games history uniforms
        ludix.table:Table play
    """,
    "A network": """
        ludix.networks:register_network
        ludix.networks:BuiltInNetwork stored_settings device dtype
        ludix.networks:NetworkSettings
        ludix.networks:ConvolutionalNetwork forward
        ludix.networks:ValueNetwork compiled_weights workspace sample_size sample_values action_values
        ludix_core.contracts:ActionValuer action_values seat_values encode_sample
    """,
    "A learner": """
        ludix:register_learner
        ludix.learners.base:Learner new_network prepare update check_network carried
        ludix.learners.base:Peers synchronised
        ludix.learners.settings:RunSettings scheduled
        ludix_core.envs.seated:SeatedBatch advance
    """,
    "A game": """
        ludix:register_game
        ludix_core:Game write_options notation position read_position conceal text svg marked_svg event
            ending seat_paints legend rules_in_brief clicks solver run_down_clock symmetries potential
            hidden_values why_illegal tidy_notation blank_states restore load_position view legal_moves
            parse_move
        ludix_core.contracts:Rules deal is_legal play count_actions nth_action write_mask resample
        ludix_core.contracts:Observation observe
        ludix_core.contracts:Bots NAMES choose
        ludix_core.contracts:Evaluator prior_logits evaluate
        ludix_core.search:search_with
        ludix_core.contracts:ExactSolver value action_values values_of_states perfect_policy summary
            exploitability
        ludix_core.explicit_chance:ExplicitChance next_in_deal deal read_deal draw_for play news retrace
            decided outcomes
        ludix_core.explicit_chance:Draw ludix_core.explicit_chance:odds_of
        ludix_core.contracts:Images PLANE_NAMES planes
        ludix_core.compiling:compiled ludix_core.state:state_dtype ludix_core.state:begin_game
        ludix_core.state:end_game ludix_core.state:result_of ludix_core.state:restore_result
        ludix_core.chance:draw_below
        ludix_core.clicks:Clicks spell offers clickable pick held move shown prompt
        ludix_core.pictures:Event ludix_core.pictures:section
        ludix_core.layout:Layout starts split
        ludix_core.layout:Part ludix_core.options:Options ludix_core.options:option
    """,
}
REFERENCES = {
    "api.md": ("what you call", "The names that you extend are [on another page](api-extending.md).", CALLED),
    "api-extending.md": ("what you extend", "[Extending Ludix](extending.md) has worked examples.", EXTENDED),
}
# The tables that stand in a page of their own, by the class that they come from.
TABLE_PAGES = {
    "symbolix_env.options:SymbolixOptions": "symbolix.md#options",
    "hexrot_env.options:HexRotOptions": "hexrot.md#options",
    "ludix.learners.settings:RunSettings": "training.md#settings-of-every-run",
    "ludix.learners.settings:PPOSettings": "training.md#settings-of-ppo",
    "ludix.learners.settings:TDSettings": "training.md#settings-of-td",
}


def entries_in(listing):
    """From each entry to the names of its members."""
    return {entry: members.split() for entry, members in re.findall(r"(\S+:\S+)((?:\s+\w+(?!\S))*)", listing)}


ENTRIES = entries_in(" ".join([*CALLED.values(), *EXTENDED.values()]))


def find(entry):
    module, name = entry.split(":")
    return getattr(import_module(module), name)


def members_of(entry):
    return {name: getattr(find(entry), name) for name in ENTRIES[entry]}


def table_of(entry):
    """The fields of some options. An algorithm's table leaves out those that every run has."""
    thing, shared = find(entry), find("ludix.learners.settings:RunSettings")
    if thing is shared:
        return options_table(
            shared, defaults={name: each for name, (each, _) in ALGORITHMS.items() if name in ("ppo", "td")}
        )
    return options_table(thing, without=shared.names() if issubclass(thing, shared) else ())


def network_defaults_table():
    """The settings of PPO that any built-in network changes."""
    kinds = {
        each.kind: each.ppo_defaults
        for each in NETWORKS.values()
        if each.__module__.startswith("ludix.") and each.ppo_defaults
    }
    rows = [
        f"| name | usual | {' | '.join(f'`{kind}`' for kind in sorted(kinds))} |",
        "| --- " * (2 + len(kinds)) + "|",
    ]
    for name, usual in PPOSettings().as_dict().items():
        cells = [f"`{kinds[kind][name]}`" if name in kinds[kind] else "" for kind in sorted(kinds)]
        rows += [f"| `{name}` | `{usual}` | {' | '.join(cells)} |"] * any(cells)
    return "\n".join(rows)


def call_of(name, thing):
    if getattr(thing, "_is_protocol", False) or (arguments := arguments_of(thing)) is None:
        return name
    if dataclasses.is_dataclass(thing):  # its fields are listed below it
        return name
    return f"{name}({', '.join(word for word in arguments if word != 'self')})"


def as_markdown(thing):
    """A docstring, with each paragraph on one line and its `Args` and `Attributes` as lists."""
    paragraphs = []
    for paragraph in inspect.getdoc(thing).split("\n\n"):
        heading, _, body = paragraph.partition(":\n")
        if heading in ("Args", "Attributes"):
            entries = (entry.split(": ", 1) for entry in re.split(r"\n {4}(?! )", body))
            items = (f"- `{name.strip()}`: {' '.join(text.split())}" for name, text in entries)
            paragraphs += [{"Args": "Arguments:"}.get(heading, "Attributes:"), "\n".join(items)]
        else:
            paragraphs.append(" ".join(paragraph.split()))
    return "\n\n".join(paragraphs)


def describe(entry):
    thing = find(entry)
    parts = [f"### {entry.replace(':', '.')}", f"`{call_of(entry.split(':')[1], thing)}`", as_markdown(thing)]
    if entry in TABLE_PAGES:
        fields = ", ".join(f"`{name}`" for name in thing.names())
        parts.append(f"Its fields are [in a table]({TABLE_PAGES[entry]}): {fields}.")
    elif inspect.isclass(thing) and issubclass(thing, Options) and thing.names():
        parts.append(options_table(thing))
    if "(" not in parts[1]:
        del parts[1]
    for name, member in members_of(entry).items():
        parts.append(f"**`{call_of(name, member)}`** {as_markdown(member)}")
    return "\n\n".join(parts)


def reference(page):
    title, pointer, sections = REFERENCES[page]
    parts = [
        f"# Reference: {title}",
        f"A name is public if the docs show it. {pointer} `make docs` writes this page from the docstrings.",
        " · ".join(
            f"[{each}](#{re.sub('[^a-z-]', '', each.lower().replace(' ', '-'))})" for each in sections
        ),
    ]
    for heading, listing in sections.items():
        parts += [f"## {heading}", *map(describe, entries_in(listing))]
    return "\n\n".join(parts) + "\n"


def replace_table(page, heading, table):
    """Replace the first table after a heading."""
    path = ROOT / "docs" / page
    pattern = re.compile(rf"(^#+ {heading}\n.*?)(?:^\|[^\n]*\n)+", re.IGNORECASE | re.MULTILINE | re.DOTALL)
    text = pattern.sub(lambda found: f"{found[1]}{table}\n", path.read_text(encoding="utf-8"), count=1)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for page in REFERENCES:
        (ROOT / "docs" / page).write_text(reference(page), encoding="utf-8")
    for entry, address in TABLE_PAGES.items():
        replace_table(*address.replace("-", " ").split("#"), table_of(entry))
    replace_table("training.md", "settings that a network brings", network_defaults_table())
    for game in map(ludix.make_game, ("symbolix", "hexrot")):
        replace_table(f"{game.name}.md", "observation", observation_table(game.layout))
        replace_table(f"{game.name}.md", "the hidden part", observation_table(game.observation.HIDDEN))
