"""Blocks as one self-contained HTML page, or as Markdown with PNG files."""

import base64
import re

from harness.blocks import Block, Chart, Heading, Table, Text
from harness.printable import printable
from harness.report.cells import cells
from harness.report.figures import png

_LONG_TABLE = 60  # rows; folded in HTML, and left out of Markdown


def html(title: str, blocks: list[Block]) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("harness.report", "."), autoescape=True, trim_blocks=True)
    return environment.get_template("report.html").render(
        title=title,
        blocks=[(type(block).__name__, block) for block in blocks],
        cells=cells,
        long=_LONG_TABLE,
        image=lambda chart: base64.b64encode(png(chart)).decode(),
    )


def markdown(title: str, blocks: list[Block]) -> tuple[str, dict[str, bytes]]:
    """The text, and the images that it names."""
    parts, images = [f"# {_escaped(title)}"], dict[str, bytes]()
    for block in blocks:
        match block:
            case Heading():
                parts.append(f"## {_escaped(block.text)}")
            case Text(verbatim=True):
                fence = "```" + max(re.findall("`+", block.text), default="")
                parts.append(f"{fence}\n{printable(block.text)}\n{fence}")
            case Text():
                parts.append(_escaped(block.text))
            case Table() if len(block.frame) <= _LONG_TABLE:
                parts += [f"**{_escaped(block.title)}**", _grid(block), _escaped(block.note)]
            case Chart():
                stem = re.sub(r"[^\w-]+", "-", block.name)
                name = f"{stem}-{len(images)}.png" if f"{stem}.png" in images else f"{stem}.png"
                images[name] = png(block, small=True)
                parts += [f"![{_escaped(block.title)}]({name})", _escaped(block.note)]
    return "\n\n".join(filter(None, parts)) + "\n", images


def _grid(table: Table) -> str:
    headers, rows, numeric = cells(table)
    head, *body = ("| " + " | ".join(map(_escaped, row)) + " |" for row in [headers, *rows])
    return "\n".join([head, "|" + "|".join("--:" if is_number else "---" for is_number in numeric) + "|", *body])


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(printable(text).split()))
