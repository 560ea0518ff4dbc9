"""Sphinx's settings for the manual: make docs"""

import shutil
from pathlib import Path
from typing import Any

from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

import ludix
from ludix.cli import COMMANDS, parser_of

DOCS = Path(__file__).parent

project, release = "Ludix", ludix.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
smartquotes = False  # they would turn the two hyphens of a flag into a dash
nb_execution_mode = "off"  # the tests run the tutorials, and the site shows their stored output
nb_merge_streams = True

default_role = "code"  # docstrings mark code as Markdown does
autodoc_member_order = "bysource"
autodoc_mock_imports = ["stable_baselines3"]
napoleon_use_ivar = True
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme, html_title = "furo", f"Ludix {release}"
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_show_copyright = html_copy_source = False


class Commands(SphinxDirective):
    """A section for each command, from its parser, without the flags that have tables of their own."""

    def run(self) -> list[Node]:
        """Write the sections in Markdown, and parse them."""
        lines = []
        for name in COMMANDS:
            parser = parser_of(name, [])
            lines += [f"## ludix {name}", "", str(parser.description), ""]
            lines += ["| argument | meaning |", "| --- | --- |"]
            for action in (*parser._positionals._group_actions, *parser._optionals._group_actions[1:]):
                usage = f"{', '.join(action.option_strings)} {action.metavar or ''}".strip()
                lines.append("| `{}` | {} |".format(usage.replace("|", r"\|"), action.help))
            lines.append("")
        return self.parse_text_to_nodes("\n".join(lines), allow_section_headings=True)


def move_links(app: Sphinx, page: str, source: list[str]) -> None:
    """Point the links that suit the repository at the places that their targets have in the site."""
    source[0] = source[0].replace("](../docs/", "](../").replace("](../../notebooks/", "](../tutorials/")
    source[0] = source[0].replace("](../../CHANGELOG.md", "](changelog.md")


def setup(app: Sphinx) -> Any:
    """Copy the tutorials in, since Sphinx reads only this folder."""
    shutil.rmtree(DOCS / "tutorials", ignore_errors=True)
    shutil.copytree(
        DOCS.parent / "notebooks", DOCS / "tutorials", ignore=shutil.ignore_patterns(".*", "runs")
    )
    app.add_directive("commands", Commands)
    app.connect("source-read", move_links)
