"""Draws docs/algorithms.svg from the table of algorithms in docs/performance.md."""

from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
SERIES = {"CUDA": "#1f6fb2", "OpenCL": "#e08a1e"}
LEFT, TOP, ROW, UNIT = 190, 44, 34, 320


def read_table() -> list[dict[str, str]]:
    section = (DOCS / "performance.md").read_text(encoding="utf-8").partition("### Algorithms")[2]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    lines = table.replace("`", "").splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def draw(rows: list[dict[str, str]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{bottom + 24}" font-family="sans-serif"',
        ' font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "Ferry's time over its peer's; shorter is faster"),
        f'<path d="M{LEFT + UNIT} {TOP - 6}V{bottom}" stroke="#222" stroke-dasharray="3"/>',
        text(LEFT + UNIT, bottom + 14, "CUB or Thrust", "middle"),
    ]
    for column, (name, colour) in enumerate(SERIES.items()):
        parts.append(text(LEFT + UNIT + 60 * column, 22, name, colour=colour))
        for number, row in enumerate(rows):
            y, width = TOP + ROW * number + 13 * column, UNIT * float(row[name])
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="12" fill="{colour}"/>')
            parts.append(text(LEFT + width - 4, y + 10, row[name], "end", "white"))
    parts += (text(LEFT - 8, TOP + ROW * number + 16, row["Work"], "end") for number, row in enumerate(rows))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "algorithms.svg").write_text(draw(read_table()), encoding="utf-8")
