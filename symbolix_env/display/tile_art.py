"""The look of the tiles. Each colour comes with its initial, so that colour is never the only cue."""

from ludix_core.pictures import INK, corners, element, label, polygon
from symbolix_env.text.position import HIDDEN

PAINT = {
    "red": "#d32f2f",
    "orange": "#f28522",
    "yellow": "#f4d41f",
    "green": "#23964a",
    "blue": "#2468d4",
    "purple": "#8e44b8",
}
_BACK, _BACK_PATTERN, _FACE = "#4b5567", "#8591a6", "#ffffff"


def _star() -> str:
    outer, inner = corners(0, 0.8, 14, 5), corners(0, 0.8, 5.8, 5, 126)
    return polygon(point for pair in zip(outer, inner, strict=True) for point in pair)


# Drawn around (0, 0), for a tile of radius 24.
_GLYPHS = {
    "circle": element("circle", r=11),
    "square": element("rect", x=-9.5, y=-9.5, width=19, height=19),
    "triangle": polygon([(0, -12), (12.5, 9.5), (-12.5, 9.5)]),
    "diamond": polygon([(0, -13), (9, 0), (0, 13), (-9, 0)]),
    "star": _star(),
    "heart": element("path", d="M0 11.5L-10.3 0.5A6.4 6.4 0 1 1 0-6.5A6.4 6.4 0 1 1 10.3 0.5Z"),
    "cross": element("path", d="M-4-12h8v8h8v8h-8v8h-8v-8h-8v-8h8z"),
    "moon": element("path", d="M8-10.5A12 12 0 1 0 8 10.5A11.5 11.5 0 0 1 8-10.5Z"),
    "drop": element("path", d="M0-14L7.3-1A8.5 8.5 0 1 1-7.3-1Z"),
    "scientifix": element("path", d="M-5-12h10v2.5h-1.5v6L11 10.5h-22L-3.5-3.5v-6H-5z"),
}
_CHANGE_ARROWS = "M-11-5H10M4-11l6 6l-6 5M11 6H-10M-4 1l-6 5l6 6"


def tile(x: float, y: float, radius: float, name: str) -> str:
    """Draw a tile by its name in a view: "?" is a tile's back, and "?red-star" one that others cannot see."""
    if name == HIDDEN:
        parts = [
            element("circle", r=24, fill=_BACK),
            polygon(corners(0, 0, 11, 6), fill="none", stroke=_BACK_PATTERN, stroke_width=2),
        ]
    else:
        parts = _face(name.lstrip(HIDDEN))
        if name.startswith(HIDDEN):
            parts.append(
                element(
                    "circle", r=22.5, fill="none", stroke=_BACK, stroke_width=4, stroke_dasharray="7 4.78"
                )
            )
    title = element("title", "hidden tile" if name == HIDDEN else name.replace(HIDDEN, "hidden "))
    return element("g", title, *parts, transform=f"translate({x:.1f} {y:.1f}) scale({radius / 24:.3f})")


def ring(x: float, y: float, radius: float, paint: str, **style: str) -> str:
    """Draw a ring that singles out a tile or a cell."""
    return element("circle", cx=x, cy=y, r=radius, fill="none", stroke=paint, stroke_width=3.5, **style)


def _face(name: str) -> list[str]:
    disc = element("circle", r=23.5, fill=_FACE, stroke=INK, stroke_width=1)
    if name == "change":
        return [
            disc,
            element(
                "path",
                d=_CHANGE_ARROWS,
                fill="none",
                stroke=INK,
                stroke_width=2.6,
                stroke_linejoin="round",
                stroke_linecap="round",
            ),
        ]
    if "-" not in name:
        rim = corners(0, 0, 21, 6)
        wedges = (
            polygon([(0, 0), rim[index - 1], rim[index]], fill=paint)
            for index, paint in enumerate(PAINT.values())
        )
        return [
            disc,
            *wedges,
            element("circle", r=12, fill=_FACE),
            label(0, 0, "Z" if name == "zorg" else "Za", 14, "middle", font_weight="bold"),
        ]
    colour, shape = name.split("-")
    ring = (
        element("circle", r=20.5, fill="none", stroke=PAINT[colour], stroke_width=3)
        if shape == "scientifix"
        else ""
    )
    glyph = element(
        "g",
        _GLYPHS[shape],
        fill=PAINT[colour],
        stroke=INK,
        stroke_width=1,
        stroke_linejoin="round",
        transform="translate(0 -5)",
    )
    return [
        disc,
        ring,
        glyph,
        label(0, 14, colour[0].upper(), 11, "middle", font_weight="bold", class_="fine"),
    ]
