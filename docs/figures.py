"""Make the manual's pictures of Symbolix with the game's own renderer: python docs/figures.py"""

import math
from pathlib import Path

import ludix
from ludix_core import GameEnv
from ludix_core.pictures import ACCENT, FAINT, corners, element, label, picture, polygon
from symbolix_env.board import COORDINATES, DIRECTION_NAMES
from symbolix_env.display import drawing
from symbolix_env.geometry import GRID, NEIGHBOURS, jump_planes

IMAGES = Path(__file__).parent / "images"
CELL_NAMES = list(COORDINATES)
BOARD_WIDTH, BOARD_HEIGHT = 640, 600
FACE_UP = {"g3": "red-circle", "f4": "orange-star", "d4": "yellow-square", "e7": "yellow-scientifix"}
FACE_DOWN = {"c3": "?red-square", "c5": "?orange-circle", "d6": "?yellow-triangle", "g5": "?red-diamond"}


def lesson() -> GameEnv:
    """Return a game on the small board with few tiles left, in which Red is to move."""
    position = {"game": "symbolix", "board": FACE_UP | FACE_DOWN, "colours": ["red", "orange"], "to_move": 0}
    env = ludix.make_env("symbolix-small-v0")
    env.reset(options={"position": position | {"hands": [[], []], "cards": [[], []]}})
    return env


def board(env: GameEnv, title: str, column: int) -> str:
    """Return the board of `env` under a `title`, as the picture's `column`-th."""
    cells = drawing.board(env.view(), env.game.options)
    heading = label(BOARD_WIDTH / 2, -10, title, 36, "middle", font_weight="bold")
    return element("g", heading, cells, transform=f"translate({column * BOARD_WIDTH} 50)")


def before_and_after(move: str, title: str) -> str:
    """Show the lesson's board before and after a `move`."""
    env = lesson()
    before = board(env, "Before", 0)
    env.step(env.parse_move(move))
    return picture(2 * BOARD_WIDTH, BOARD_HEIGHT + 50, title, [before, board(env, f"After {move}", 1)])


def three_boards() -> str:
    """Show each size of board as it is dealt."""
    parts = []
    for column, size in enumerate(("small", "medium", "full")):
        env = ludix.make_env("symbolix", board=size)
        env.reset(seed=0)
        parts.append(board(env, f"{size}: {len(env.view()['board']) + 1} cells", column))
    return picture(3 * BOARD_WIDTH, BOARD_HEIGHT + 50, "The three boards", parts)


def cell_numbers() -> str:
    """Show each cell's name and number."""
    env = ludix.make_env("symbolix")
    env.reset(seed=0)
    parts = [drawing.board(env.view() | {"board": {}}, env.game.options)]
    for number, name in enumerate(CELL_NAMES):
        x, y = drawing.centre(name, zoom=1)
        parts.append(label(x, y + 4, number, 24, "middle", font_weight="bold"))
    return picture(BOARD_WIDTH, BOARD_HEIGHT, "The cells' names and numbers", parts)


def directions() -> str:
    """Show the six directions from the centre."""
    zoom, parts = 2.6, []
    around = [CELL_NAMES[cell] for cell in NEIGHBOURS[CELL_NAMES.index("e5")]]
    for direction, name in enumerate([*around, "e5"]):
        x, y = drawing.centre(name, zoom)
        parts.append(polygon(corners(x, y, 39 * zoom - 2, 6), fill="#e4ded0"))
        if name != "e5":
            outward = math.copysign(16, y - 300) if y != 300 else 0
            parts.append(label(x, y - 22 + outward, direction, 44, "middle", font_weight="bold", fill=ACCENT))
            parts.append(label(x, y + 20 + outward, DIRECTION_NAMES[direction], 22, "middle", fill=FAINT))
    arrows = [arrow for name in around for arrow in drawing.arrow(["e5", name], zoom)]
    return picture(BOARD_WIDTH, BOARD_HEIGHT, "The six directions", [*parts, *arrows])


def jump_counts() -> str:
    """Show three of Red's jump planes, as a count on each cell."""
    env, names, parts = lesson(), ["from_new_0", "over_0", "to_new_0"], []
    planes = jump_planes(env.observe("player_0")["observation"], names)
    for column, (name, plane) in enumerate(zip(names, planes, strict=True)):
        parts.append(board(env, name, column))
        for cell, count in zip(CELL_NAMES, plane[*GRID.T], strict=True):
            x, y = drawing.centre(cell, zoom=1.75)
            aside = 34 if cell in env.view()["board"] else 0  # so that the tile shows
            x, y = x + column * BOARD_WIDTH + aside, y + 54 + aside / 2
            if count:
                parts.append(element("circle", cx=round(x), cy=round(y), r=24, fill=ACCENT))
                parts.append(label(x, y, int(count), 34, "middle", font_weight="bold", fill="#ffffff"))
    return picture(3 * BOARD_WIDTH, BOARD_HEIGHT + 50, "Three jump planes", parts)


def won_game() -> str:
    """Show the end of a game on the small board, with the seats' panels."""
    env = ludix.make_env("symbolix-small-v0")
    env.reset(seed=3)
    bot = ludix.load_agent("tactician", env, seed=0)
    while env.legal_moves():
        env.step(bot.act(env))
    return env.svg()


def figures() -> dict[str, str]:
    """Map each file's name to its SVG."""
    return {
        "reveal.svg": before_and_after("reveal c3", "A reveal"),
        "step.svg": before_and_after("d4-e5", "A tile step"),
        "jump.svg": before_and_after("g3xe5", "A jump"),
        "boards.svg": three_boards(),
        "cells.svg": cell_numbers(),
        "directions.svg": directions(),
        "jump-planes.svg": jump_counts(),
        "won.svg": won_game(),
    }


if __name__ == "__main__":
    for file_name, svg in figures().items():
        (IMAGES / file_name).write_text(svg, encoding="utf-8")
