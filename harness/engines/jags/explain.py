"""JAGS's errors, with the model's line and the data's row."""

import re
from collections.abc import Callable

from harness.arrays import Shape
from harness.bugs.syntax import relations
from harness.engines.job import Job

_NODE = re.compile(r"(?:Error in node|node) ([A-Za-z][\w.]*)(?:\[([\d,:]+)\])?")
_ADVICE = {
    "inconsistent with parents": "Its value is impossible under its distribution at the starting values. "
    "Check the data, or give others with --set inits=FILE.",
    "Invalid parent values": "An argument is outside its range, such as a negative precision, or 0/0. "
    "If the starting values cause it, give others with --set inits=FILE.",
    "log density": "The starting values are too extreme; give others with --set inits=FILE.",
    "Unknown variable": "Define it in the model or supply it in the data.",
    "Unknown distribution": "Check its spelling, or load its module with --set modules=NAME.",
    "Index out of range": "Check the loop bounds against the data. JAGS 4 reads a+1:b as a+(1:b).",
    "Unable to resolve": "Something that these need is neither defined nor in the data.",
    "Unable to find appropriate sampler": "JAGS cannot update this node; try writing its prior another way.",
}


def explain(message: str, job: Job, source_of: Callable[[str, Shape], str | None]) -> str:
    stated, node = re.search(r"line (\d+)", message), _NODE.search(message)
    lines, origin = [int(stated[1])] if stated else [], None
    if node:
        leading = re.match(r"(?:\d+(?:,|$))*", node[2] or "")
        origin = source_of(node[1], tuple(int(i) - 1 for i in re.findall(r"\d+", leading[0] if leading else "")))
        lines = lines or [relation.line for relation, _ in relations(job.model.body) if relation.target.name == node[1]]
    said = ": ".join(part.strip(" .:") for part in message.splitlines() if part.strip() not in ("", "RUNTIME ERROR:"))
    text = job.text.split("\n")
    return "\n".join(
        [
            f"{job.model.source}{f':{lines[0]}' if lines else ''}: JAGS says: {said}",
            *(f"  {line} | {text[line - 1].strip()}" for line in lines if 0 < line <= len(text)),
            *([f"  The node comes from {origin}."] if origin else []),
            *(f"  {advice}" for sign, advice in _ADVICE.items() if sign in message),
        ]
    )
