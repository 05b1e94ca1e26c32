"""Time whole commands, cache off, one after another on the same cores. Prints Markdown tables.

    python -m venv .venv-bench && .venv-bench/bin/pip install -r bench/requirements.txt
    python -m bench.run [engines] [scaling] [--quick]

The measure is the least bulk ESS over all of `walk` and `houseEffect`, for each second of the whole command.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from joblib import cpu_count

import harness
from bench import trackers
from bench.timing import timed
from harness.fits.plan import plan

HERE = Path(__file__).parent
ZERO_SUM = HERE.parent / "jags" / "zero_sum.bug"
NUTPIE_PYTHON = HERE.parent / ".venv-bench" / "bin" / "python"
CORES = cpu_count()
NOT_CONVERGED = 3  # the exit code
FLOOR = """\
A run that did not converge has no reliable ESS. Chains that never mix still score about one draw for each
half-chain, so its rate is likely too high, and a ratio against it too low."""


@dataclass(frozen=True)
class Result:
    seconds: float
    gigabytes: float
    converged: bool
    ess: float = 0
    rhat: float = 0

    @property
    def rate(self) -> float:
        return self.ess / self.seconds

    def cells(self) -> list[str]:
        converged = "yes" if self.converged else "no"
        return [f"{self.seconds:.1f}", f"{self.gigabytes:.2f}", f"{self.ess:,.0f}", f"{self.rhat:.3f}", converged]


def measured(command: Sequence[object], **environment: str) -> Result:
    run = timed(list(map(str, command)), env=os.environ | environment)
    if run.code not in (0, NOT_CONVERGED):
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.output}")
    return Result(run.seconds, run.gigabytes, run.code == 0)


def harness_run(*arguments: object) -> Result:
    return measured([Path(sys.executable).with_name("harness"), "run", *arguments, "--no-cache"])


def with_report(folder: Path, *arguments: object) -> Result:
    out = Path(tempfile.mkdtemp(dir=folder))
    timing = harness_run(*arguments, "--out", out)
    summary = pd.read_csv(out / "summary.csv")
    summary = summary[summary["quantity"].str.match(r"(walk|houseEffect)\[")]
    return replace(timing, ess=summary["ess"].min(), rhat=summary["rhat"].max())


def saved(data: dict, path: Path) -> Path:
    path.write_text(json.dumps({name: values.tolist() for name, values in data.items()}))
    return path


def nutpie(folder: Path, tune: int, draws: int) -> tuple[Result, Result]:
    """The whole script with empty compile caches, and its sampling after warm-up alone."""
    data, result = saved(plan(harness.load("zero-sum")).job.data, folder / "zero-sum.json"), folder / "nutpie.json"
    caches = {"PYTENSOR_FLAGS": f"base_compiledir={folder / 'pytensor'}", "NUMBA_CACHE_DIR": str(folder / "numba")}
    timing = measured([NUTPIE_PYTHON, HERE / "with_nutpie.py", data, result, max(CORES, 2), tune, draws], **caches)
    found = json.loads(result.read_text())
    timing = replace(
        timing, ess=found["ess"], rhat=found["rhat"], converged=found["ess"] >= 400 and found["rhat"] < 1.02
    )
    return timing, replace(timing, seconds=found["sampling_seconds"])


def engines(folder: Path, quick: bool) -> Iterator[list[str]]:
    yield ["study", "run", "seconds", "GB", "least ESS", "R-hat", "converged", "ESS/s", "default run is faster by"]
    for study in ("zero-sum",) if quick else ("zero-sum", "anchored", "refactored"):
        reported = with_report(folder, study)
        # The same seed gives the same draws, so the ESS is that of the run that saved them.
        default = replace(harness_run(study), ess=reported.ess, rhat=reported.rhat)
        runs = {"default": default, "default, with --out": reported}
        if study != "refactored":
            limits = ["--set", f"time_limit={20 if quick else 60}", "--set", f"chains={max(CORES, 2)}"]
            runs["JAGS, to a time limit"] = with_report(folder, study, "--engine", "jags", *limits)
        if study == "zero-sum":
            runs["nutpie"], runs["nutpie, after warm-up only"] = nutpie(folder, *((30, 20) if quick else (400, 1000)))
        for name, run in runs.items():
            ratio = "" if name.startswith("default") else f"{default.rate / run.rate:,.0f}×"
            yield [study, name, *run.cells(), f"{run.rate:.3g}", ratio]


def scaling(folder: Path, quick: bool) -> Iterator[list[str]]:
    yield ["simulated polls, with --out", "seconds", "GB", "least ESS", "R-hat", "converged", "time against the first"]
    funnel = folder / "funnel.bug"
    prior = "tightness <- exp(logTightness); logTightness ~ dunif(5, 18)"
    funnel.write_text(ZERO_SUM.read_text().replace("tightness <- 50000", prior))
    cases = {
        "807 days, 173 polls": (ZERO_SUM, {}),
        "8,070 days, 1,730 polls": (ZERO_SUM, {"days": 8070, "polls": 1730}),
        "8 parties, 20 pollsters": (ZERO_SUM, {"shares": trackers.EIGHT_PARTIES, "houses": 20}),
        "a party that 1 poll in 4 puts at 0": (ZERO_SUM, {"shares": trackers.A_SMALL_PARTY, "zeros": 0.25}),
        "a prior on tightness": (funnel, {}),
    }
    first = None
    for name, (model, size) in cases.items():
        data = saved(trackers.tracker(**size | ({"days": 60, "polls": 30} if quick else {})), folder / "data.json")
        run = with_report(folder, model, "--data", data, "--monitor", "walk,houseEffect", "--engine", "hmc")
        first = first or run
        yield [name, *run.cells(), f"{run.seconds / first.seconds:.1f}×"]


def main() -> None:
    parts = {"engines": engines, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--quick", action="store_true", help="only show that every part runs")
    arguments = parser.parse_args()
    chosen = arguments.parts or parts
    if "engines" in chosen and not NUTPIE_PYTHON.exists():
        parser.error(f"{NUTPIE_PYTHON} is missing; --help says how to make it")
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        for part in chosen:
            print()
            for number, row in enumerate(parts[part](Path(folder), arguments.quick)):
                print("| " + " | ".join(row) + " |" + ("" if number else "\n|" + "---|" * len(row)), flush=True)
    print(f"\n{FLOOR}")


if __name__ == "__main__":
    main()
