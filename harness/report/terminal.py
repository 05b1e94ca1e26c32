"""Blocks as terminal text."""

import io
from collections.abc import Iterable

from rich import box, table, text
from rich.console import Console

from harness.blocks import Block, Heading, Table, Text
from harness.printable import printable
from harness.report.cells import cells

_STYLES = {"matches": "green", "holds": "green", "differs": "red", "fails": "red", "inconclusive": "yellow"}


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
                grid = _grid(block)
                # Too wide a table runs over the edge: a cropped number would be a wrong one.
                grid.width = console.measure(grid, options=console.options.update_width(10_000)).maximum
                console.print(grid, crop=False)
                if block.note:
                    say(block.note, "dim")


def _grid(block: Table) -> table.Table:
    headers, rows, numeric = cells(block)
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, is_number in zip(headers, numeric, strict=True):
        grid.add_column(
            text.Text(header.replace(" − ", "\n− ")), justify="right" if is_number else "left", no_wrap=True
        )
    for row in rows:
        grid.add_row(*(text.Text(cell, _STYLES.get(cell.split(" ")[0], "")) for cell in row))
    return grid


def as_text(blocks: Iterable[Block]) -> str:
    output = io.StringIO()
    show(blocks, Console(file=output, force_terminal=False))
    return output.getvalue()
