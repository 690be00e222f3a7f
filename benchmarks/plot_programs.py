"""Draws docs/programs.svg from the table of real programs in docs/performance.md. With `-`, it prints the picture."""

import math
import sys
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
SERIES = {  # a column of the table, its label and its colour
    "OpenMP version": ("Ferry, OpenMP", "#1f6fb2"),
    "std::execution version": ("Ferry, std::execution", "#c06f0a"),
    "Plain OpenMP on 16 cores": ("Plain OpenMP on 16 cores", "#777777"),
}
LEFT, TOP, ROW, BAR = 100, 62, 54, 14
LEAST, DECADE = 0.5, 200  # the ratio at which the bars start, and the pixels for a factor of ten


def read_table() -> dict[str, dict[str, str]]:
    """Each program's first row. Further rows have no name."""
    section = (DOCS / "performance.md").read_text(encoding="utf-8").partition("## Real programs")[2]
    table = next(block for block in section.split("\n\n") if block.startswith("|")).replace("`", "")
    header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
    return {row[0].partition(" (")[0]: dict(zip(header, row, strict=True)) for row in rows if row[0]}


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def place(ratio: float) -> float:
    return LEFT + DECADE * math.log10(max(ratio / LEAST, 1))


def draw(programs: dict[str, dict[str, str]]) -> str:
    bottom = TOP + ROW * len(programs) - 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{bottom + 24}" font-family="sans-serif"',
        ' font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 20, "Time over the program's own CUDA port, on a logarithmic scale; shorter is faster"),
    ]
    for ratio, label, colour in ((1, "1, the CUDA port", "#222"), (10, "10", "#bbb"), (100, "100", "#bbb")):
        parts.append(f'<path d="M{place(ratio):.0f} {TOP - 6}V{bottom}" stroke="{colour}" stroke-dasharray="3"/>')
        parts.append(text(place(ratio), bottom + 14, label, "middle"))
    parts += (text(LEFT + 150 * k, 42, label, colour=colour) for k, (label, colour) in enumerate(SERIES.values()))
    for number, (program, row) in enumerate(programs.items()):
        top = TOP + ROW * number
        bars = [(row[column], colour) for column, (_, colour) in SERIES.items() if row[column]]
        parts.append(text(LEFT - 8, top + BAR * len(bars) / 2 + 3, program, "end"))
        for k, (figure, colour) in enumerate(bars):
            y, end = top + BAR * k, place(float(figure))
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{BAR - 1}" fill="{colour}"/>')
            parts.append(text(end - 4, y + 11, figure, "end", "white"))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    if sys.argv[1:] == ["-"]:
        print(draw(read_table()), end="")
    else:
        (DOCS / "programs.svg").write_text(draw(read_table()), encoding="utf-8")
