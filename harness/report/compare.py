"""The page for a comparison."""

from harness.arrays import pool
from harness.blocks import Block, Heading, Table, Text, shared_title
from harness.checks.baseline import data_hashes
from harness.report.page import Page, rows_of
from harness.report.run import provenance_line
from harness.tasks.compare import Comparison

_NOTE = "± is half the 95% Monte Carlo interval of the difference: sampling noise, not posterior uncertainty."


def compare_page(result: Comparison) -> Page:
    answer: list[Block] = [Text(provenance_line(fit, name)) for name, fit in result.fits.items()]
    for name, frame in result.tables.items():
        tables = [fit.estimates[name].table for fit in result.usable.values() if name in fit.estimates]
        answer.append(
            Table(name, shared_title(tables), frame, _NOTE, tables[0].decimals and max(tables[0].decimals, 2))
        )
    loo = result.loo
    if loo.frame is None:
        answer += map(Text, loo.notes)
    else:
        remarks = dict.fromkeys(fit.subject.loo_note for fit in result.fits.values())
        answer.append(Table("loo", "Predictive fit, by PSIS-LOO", loo.frame, " ".join([*loo.notes, *remarks]).strip()))
    return Page(
        command="compare",
        title=f"Comparing {', '.join(result.fits)}",
        answer=answer + _differences(result),
        details=lambda: _overlays(result),
        record={
            "format": 1,
            "status": result.status,
            "fits": {name: fit.run.model_dump() for name, fit in result.fits.items()},
            "tables": {name: rows_of(frame) for name, frame in result.tables.items()},
            "loo": None if loo.frame is None else rows_of(loo.frame),
            "loo_notes": loo.notes,
            "diffs": result.diffs,
        },
        status=result.status,
        frames={f"compare-{name}": frame for name, frame in result.tables.items()}
        | ({} if loo.frame is None else {"loo": loo.frame}),
    )


def _differences(result: Comparison) -> list[Block]:
    first = next(iter(result.fits))
    ours, blocks = data_hashes(result.fits[first].data), list[Block]()
    for name, diff in result.diffs.items():
        theirs = data_hashes(result.fits[name].data)
        changed = [variable for variable in ours | theirs if ours.get(variable) != theirs.get(variable)]
        blocks += [
            Heading(f"From {first} to {name}"),
            Text("\n".join(diff), verbatim=True) if diff else Text("The models are the same."),
            Text(f"The data differ in {', '.join(changed)}." if changed else "The data are the same."),
        ]
    return blocks


def _overlays(result: Comparison) -> list[Block]:
    """The first subject that can draw does so, for the fits of its own kind."""
    for fit in result.usable.values():
        alike = {name: other for name, other in result.usable.items() if type(other.subject) is type(fit.subject)}
        if charts := fit.subject.overlays({name: (other.subject, pool(other.draws)) for name, other in alike.items()}):
            return [Heading("Charts"), *charts]
    return []
