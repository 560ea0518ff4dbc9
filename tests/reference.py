"""Write docs/api.md and the docs' other tables from the code: make docs"""

import dataclasses
import inspect
import pkgutil
import re

from documentation import observation_table, options_table
from helpers import ROOT
from ludix_core.options import Options
from release.interface import arguments_of, import_module

SECTIONS = {
    "Environments": """
        symbolix_env:env symbolix_env:batch symbolix_env:raw_env hexrot_env:env hexrot_env:batch
        hexrot_env:raw_env ludix:make_env ludix:make_game
        symbolix_env.options:SymbolixOptions hexrot_env.options:HexRotOptions
        ludix_core:GameEnv ludix_core:Batch ludix_core.history:History ludix_core.history:Move
    """,
    "One seat's view": """
        ludix.single_agent:SeatEnv ludix.single_agent:SeatVectorEnv ludix.single_agent.sb3:SeatVecEnv
        ludix.single_agent:IllegalActionWarning
    """,
    "Agents": "ludix:load_agent ludix:Agent ludix:Turns ludix.agents:OtherOptionsWarning ludix.table:Table",
    "Training": """
        ludix:train ludix.learners.settings:PPOSettings ludix.learners.settings:TDSettings
        ludix.trainer.run:Run ludix:TrainingError
        ludix:read_metrics ludix:plot_runs ludix:read_checkpoint ludix.checkpoints:Checkpoint
        ludix:save_checkpoint ludix:export_onnx
    """,
    "Networks": """
        symbolix_env.geometry:planes ludix_core.layout:Symmetry ludix.networks:ConvolutionalNetwork
        ludix.networks:make_network ludix.networks:build_network ludix.networks:policy_and_value
        ludix.networks:logits_and_values
        ludix.networks:register_network
        ludix.networks:BuiltInNetwork ludix.networks:NetworkSettings ludix.networks:ValueNetwork
        ludix_core.contracts:ActionValuer
    """,
    "Evaluation": """
        ludix:evaluate ludix:evaluate_history ludix.arena:Report ludix.arena:AgentResult ludix:exploitability
        ludix.arena:UnsavedError ludix:compare ludix.arena:Comparison ludix:exploit ludix:collect
        hexrot_env.solver:Solver ludix:search ludix_core.search:search_with ludix_core.search:SearchResult
    """,
    "Playing and records": """
        ludix:play ludix:replay ludix:load_record ludix:load_records ludix:save_gif ludix:save_html
        ludix_core:Record ludix:review ludix.reviewing:Review ludix.reviewing:ReviewedMove
    """,
    "Adding a game": """
        ludix:register_game ludix_core:Game ludix_core.contracts:Rules ludix_core.contracts:Observation
        ludix_core.contracts:Bots ludix_core.contracts:Evaluator ludix_core.contracts:ExactSolver
        ludix_core.contracts:Images
        ludix_core.clicks:Clicks ludix_core.pictures:Event ludix_core.pictures:section
        ludix_core.layout:Layout ludix_core.layout:Part ludix_core.options:option
    """,
}
ENTRIES = [entry for entries in SECTIONS.values() for entry in entries.split()]
# The tables that stand in a page of their own, by the class that they come from.
TABLE_PAGES = {
    "symbolix_env.options:SymbolixOptions": "symbolix.md#options",
    "hexrot_env.options:HexRotOptions": "hexrot.md#options",
    "ludix.learners.settings:PPOSettings": "training.md#settings-of-ppo",
    "ludix.learners.settings:TDSettings": "training.md#settings-of-td",
}


def find(entry):
    module, name = entry.split(":")
    return getattr(import_module(module), name)


def members_of(thing):
    """A class's own public methods and properties, by name."""
    own = vars(thing) if inspect.isclass(thing) and not issubclass(thing, Options) else {}
    return {
        name: getattr(thing, name)
        for name, member in own.items()
        if not name.startswith("_") and isinstance(member, property | classmethod | type(find))
    }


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
    elif inspect.isclass(thing) and issubclass(thing, Options):
        parts.append(options_table(thing))
    if "(" not in parts[1]:
        del parts[1]
    for name, member in members_of(thing).items():
        parts.append(f"**`{call_of(name, member)}`** {as_markdown(member)}")
    return "\n\n".join(parts)


def reference():
    parts = [
        "# API reference",
        "`make docs` writes this page from the docstrings. The [glossary](glossary.md) explains its terms.",
        " · ".join(
            f"[{title}](#{re.sub('[^a-z-]', '', title.lower().replace(' ', '-'))})" for title in SECTIONS
        ),
    ]
    for title, entries in SECTIONS.items():
        parts += [f"## {title}", *map(describe, entries.split())]
    return "\n\n".join(parts) + "\n"


def replace_table(page, heading, table):
    """Replace the first table after a heading."""
    path = ROOT / "docs" / page
    pattern = re.compile(rf"(^#+ {heading}\n.*?)(?:^\|[^\n]*\n)+", re.IGNORECASE | re.MULTILINE | re.DOTALL)
    text = pattern.sub(lambda found: f"{found[1]}{table}\n", path.read_text(encoding="utf-8"), count=1)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(reference(), encoding="utf-8")
    for entry, place in TABLE_PAGES.items():
        replace_table(*place.replace("-", " ").split("#"), options_table(find(entry)))
    for game in ("symbolix", "hexrot"):
        for heading, name in (("observation", "LAYOUT"), ("the hidden part", "HIDDEN")):
            layout = pkgutil.resolve_name(f"{game}_env.observation:{name}")
            replace_table(f"{game}.md", heading, observation_table(layout))
