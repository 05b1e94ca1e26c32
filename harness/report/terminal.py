"""Blocks as terminal text."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from rich import box, table, text
from rich.console import Console

from harness.blocks import Block, Heading, Table, Text
from harness.printable import printable
from harness.report.cells import cells

_STYLES = {"matches": "green", "holds": "green", "differs": "red", "fails": "red", "inconclusive": "yellow"}
_QUALIFIERS = ("±", "difference", "verdict")  # columns that stay beside the one before


def show(blocks: Iterable[Block], console: Console) -> None:
    def say(words: str, style: str = "", *, wrap: bool = True) -> None:
        console.print(text.Text(printable(words), style), soft_wrap=not (wrap and console.is_terminal))

    for block in blocks:
        match block:
            case Heading():
                say(f"\n{block.text}", "bold underline")
            case Text():
                say(block.text, wrap=not block.verbatim)
            case Table():
                say(f"\n{block.title}", "bold")
                for number, part in enumerate(_parts(block, console) if console.is_terminal else [block]):
                    console.line(min(number, 1))
                    console.print(_grid(part, console), crop=False)  # a cropped number would be a wrong one
                if block.note:
                    say(block.note, "dim")


def _parts(block: Table, console: Console) -> Iterator[Table]:
    """A table wider than the terminal goes on underneath, with its row labels again."""

    def part(start: int, stop: int) -> Table:
        return replace(block, frame=block.frame.iloc[:, start:stop])

    headers = [str(header) for header in block.frame.columns]
    stops = [place for place, header in enumerate(headers) if place and not header.startswith(_QUALIFIERS)]
    start = 0
    for stop, further in pairwise([*stops, len(headers)]):
        if (_grid(part(start, further), console).width or 0) > console.width:
            yield part(start, stop)
            start = stop
    yield part(start, len(headers))


def _grid(block: Table, console: Console) -> table.Table:
    headers, rows, numeric = cells(block)
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, is_number in zip(headers, numeric, strict=True):
        grid.add_column(
            text.Text(header.replace(" − ", "\n− ")), justify="right" if is_number else "left", no_wrap=True
        )
    for row in rows:
        grid.add_row(*(text.Text(cell, _STYLES.get(cell.split(" ")[0], "")) for cell in row))
    grid.width = console.measure(grid, options=console.options.update_width(10_000)).maximum
    return grid


def as_text(blocks: Iterable[Block]) -> str:
    output = io.StringIO()
    show(blocks, Console(file=output, force_terminal=False))
    return output.getvalue()
