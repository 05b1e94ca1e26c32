"""The page for a regression check: a few lines, however many nodes moved."""

from harness.blocks import Block, Table, Text
from harness.checks.changes import Changes
from harness.report import run
from harness.report.page import Page, rows_of
from harness.tasks.check import Check

_ROWS = 8
_DIFF_LINES = 40


def check_page(result: Check) -> Page:
    changes, fit = result.changes, result.fit
    return Page(
        command="check",
        title=f"Checking {result.study.name}: {result.verdict}",
        answer=check_blocks(result),
        details=lambda: [*run.headlines(fit), *run.diagnostics(fit), *run.provenance(fit)] if fit else [],
        record={
            "format": 1,
            **(fit.run.model_dump() if fit else {}),
            "verdict": result.verdict,
            "status": result.status,
            "baseline": str(result.baseline),
            "diff": result.diff,
            "changed_data": result.changed_data,
            **(vars(changes) | {"largest": rows_of(changes.largest)} if changes else {}),
        },
        status=result.status,
        frames={"changes": changes.largest} if changes and changes.moved else {},
    )


def check_blocks(result: Check) -> list[Block]:
    changes = result.changes
    blocks: list[Block] = [Text(f"{result.verdict}: {_reason(result)}")]
    if result.fit:
        blocks.append(Text(run.provenance_line(result.fit)))
    if result.diff:
        more = [f"and {len(result.diff) - _DIFF_LINES} more lines"] if len(result.diff) > _DIFF_LINES else []
        blocks += [Text("The model changed:"), Text("\n".join([*result.diff[:_DIFF_LINES], *more]), verbatim=True)]
    if result.changed_data:
        blocks.append(Text(f"The data changed: {', '.join(result.changed_data)}."))
    if changes:
        for verb, counts in (("came", changes.came), ("went", changes.went)):
            if counts:
                blocks.append(Text(f"Nodes {verb}: {', '.join(f'{n:,} of {name}' for name, n in counts.items())}."))
        blocks += _sizes(changes, result)
    return blocks


def _reason(result: Check) -> str:
    changes, baseline = result.changes, result.baseline.name
    beyond = f"the tolerance of {result.tolerance:g}" if result.tolerance else "Monte Carlo error"
    if result.verdict == "same model":
        return f"statements, data and monitors equal those of {baseline}, so nothing was sampled."
    if result.verdict == "accepted":
        return f"the baseline is stored in {result.baseline}."
    if changes is None:
        return "the fit did not converge."
    if result.verdict == "unchanged":
        return f"none of {changes.compared:,} nodes differs from {baseline} by more than {beyond}."
    if result.verdict == "inconclusive":
        return f"{changes.moved:,} nodes moved by too near {beyond} to tell. More draws would: --set ess=4000."
    if not changes.beyond:
        return f"nodes that {baseline} holds are gone."
    return f"{changes.moved:,} of {changes.compared:,} nodes differ from {baseline} by more than {beyond}."


def _sizes(changes: Changes, result: Check) -> list[Block]:
    if not changes.moved:
        percent = result.fit.subject.percentages if result.fit else ()
        sizes = [f"{name} {size:.2g}{' points' * (name in percent)}" for name, size in changes.could_miss.items()]
        return [Text(f"The largest shifts that could have been missed: {', '.join(sizes)}.")] if sizes else []
    frame = changes.largest[:_ROWS].rename(columns={"error": "MCSE"})
    frame = frame.drop(columns=[column for column in ("largest at", "unit") if not frame[column].any()])
    hidden = len(changes.largest) - len(frame)
    decimals = 2 if (changes.largest["unit"][:_ROWS] != "").all() else None
    return [Table("changes", "Largest changes", frame, f"And {hidden} smaller ones." if hidden else "", decimals)]
