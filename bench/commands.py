"""Time every command, and its Python call, with an empty cache.

python -m bench.commands [WORD...]     only the cases whose names hold one of the words
"""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.timing import timed
from harness.study import SHIPPED

TRACKER = "--model tracker --set start=2015-06-19"  # 120 days
# Name, command, and the same job in Python. A case that starts with "+" keeps the cache of the one before.
CASES = [
    ("help", "--help", ""),
    ("lint", "lint zero_sum.bug", "h.lint('zero_sum.bug')"),
    ("init", "init polls.csv --out polls.toml", ""),
    ("run, own polls", "run polls.toml", "h.fit('polls.toml').tables"),
    ("run, 50 rows", "run logit.bug --data small.json", "h.fit(h.load('logit.bug', data='small.json')).tables"),
    ("run, 20,000 rows", "run logit.bug --data large.json", "h.fit(h.load('logit.bug', data='large.json')).tables"),
    ("run zero-sum", "run zero-sum", "h.fit('zero-sum').tables"),
    ("+run zero-sum, cached", "run zero-sum", "h.fit('zero-sum').tables"),
    ("+run zero-sum, cached, with report", "run zero-sum --out a", "h.save(h.fit('zero-sum'), 'b')"),
    ("run uk-snap, with report", "run uk-snap --out c", ""),
    ("run uk-face-value-vague, with report", "run uk-face-value-vague --out d", ""),
    ("run uk-face-value-informative, with report", "run uk-face-value-informative --out e", ""),
    ("check, same model", "check zero-sum --model cosmetic.bug", "h.check(h.load('zero-sum', model='cosmetic.bug'))"),
    ("check, tightness", "check zero-sum --set tightness=35000", "h.check(h.load('zero-sum', tightness=35000))"),
    ("check, mended prior", "check refactored --model corrected", ""),
    ("compare", "compare zero-sum anchored refactored", "h.compare('zero-sum', 'anchored', 'refactored').loo"),
    ("reproduce --engine hmc", "reproduce --engine hmc", ""),
    ("sweep, 12 fits", "sweep zero-sum --over tightness=2e4,35e3,5e4,1e5 --over design_effect=1,1.5,2", ""),
    ("run, a prior on tightness", "run zero-sum --model funnel.bug --monitor walk,houseEffect,tightness", ""),
    ("calibrate, 100 fits of 120 days", f"calibrate zero-sum {TRACKER}", ""),
]


def write_inputs(folder: Path) -> None:
    text = (SHIPPED / "jags" / "zero_sum.bug").read_text()
    prior = "tightness <- exp(logTightness); logTightness ~ dunif(log(1e3), log(1e7))"
    (folder / "zero_sum.bug").write_text(text)
    (folder / "cosmetic.bug").write_text(text.replace("pow(0.1, -2)", "100"))
    (folder / "funnel.bug").write_text(text.replace("tightness <- 50000", prior))
    (folder / "polls.csv").write_text((SHIPPED / "data" / "au_polls.csv").read_text())
    (folder / "logit.bug").write_text(
        "model { for (i in 1:N) { y[i] ~ dbern(ilogit(inprod(X[i, ], b) + u[group[i]])) }\n"
        "  for (k in 1:5) { b[k] ~ dnorm(0, 0.1) }\n"
        "  for (g in 1:G) { u[g] ~ dnorm(0, pow(spread, -2)) }\n  spread ~ dunif(0, 3) }"
    )
    rng = np.random.default_rng(0)
    for name, rows, groups in (("small", 50, 5), ("large", 20_000, 200)):
        x, group = rng.normal(size=(rows, 5)), rng.integers(groups, size=rows)
        y = rng.logistic(size=rows) < x @ rng.normal(size=5) / 2 + rng.normal(size=groups)[group]
        data = {"N": rows, "G": groups, "X": x.tolist(), "group": (group + 1).tolist(), "y": (1 * y).tolist()}
        (folder / f"{name}.json").write_text(json.dumps(data))


def main(words: list[str]) -> None:
    print("| Job | Command, s | GB | Exit | Python, s |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        for number, (name, arguments, call) in enumerate(CASES):
            if not name.startswith("+"):
                cache = f"{scratch}/cache-{number}"
            if words and not any(word in name for word in words):
                continue
            command = [str(Path(sys.executable).with_name("harness")), *shlex.split(arguments)]
            shell = timed(command, cwd=scratch, env=os.environ | {"HARNESS_CACHE": cache})
            python = ""
            if call:
                command = [sys.executable, "-c", f"import harness as h; {call}"]
                found = timed(command, cwd=scratch, env=os.environ | {"HARNESS_CACHE": f"{cache}-python"})
                python = "failed" if found.code else f"{found.seconds:.1f}"
            row = [name.lstrip("+"), f"{shell.seconds:.1f}", f"{shell.gigabytes:.2f}", str(shell.code), python]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
