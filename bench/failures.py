#!/usr/bin/env python3
"""Measures the built-in checks on the real bugs in bench/cases.

Usage: bench/failures.py same-bug PROGRAM [CASE | OPTION]...
           reduces with no script, and asks each case's own test.sh
       bench/failures.py site-cost PROGRAM
           gives the time that finding the site adds to a crashing run

The tools that bench/README.md lists must be on PATH.
"""

import hashlib
import json
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
FILES = "{} -o {out}"
CHECKS = {
    "canonicalize-recursive-type": f"--crash -- spirv-opt --skip-validation --canonicalize-ids {FILES}",
    "ccp-insert-into-null": f"--crash -- spirv-opt-2023.1 --ccp {FILES}",
    "compact-ids-stale-loops": f"--crash -- spirv-opt --loop-unswitch --compact-ids --loop-unswitch {FILES}",
    "fold-matrix-null-column": f"--crash -- spirv-opt-2023.1 -O {FILES}",
    "fusion-gcd-divides-by-zero": f"--crash -- spirv-opt --loop-fusion=100 {FILES}",
    "fusion-segfault-while-fusing": f"--crash -- spirv-opt --loop-fusion=100 {FILES}",
    "gather-nonconst-offset": "--same-error -- spirv-val",
    "half-struct-extract": f"--bad-output -- spirv-opt-2023.1 --convert-relaxed-to-half {FILES}",
    "link-debug-line-stale-ids": f"--bad-output -- spirv-link first.spv {FILES}",
    "msl-unsized-array-assert": "--crash -- spirv-cross-2021 --msl --msl-version 20100",
    "opt-nonsemantic-segfault": f"--crash -- spirv-opt-2023.1 -O {FILES}",
    "partial-unroll-narrow-counter": f"--bad-output -- spirv-opt --loop-unroll-partial=3 {FILES}",
    "partial-unroll-phi-parents": f"--bad-output -- spirv-opt --loop-unroll-partial=3 {FILES}",
    "partial-unroll-shared-merge": f"--bad-output -- spirv-opt --loop-unroll-partial=2 {FILES}",
    "peel-decorated-value-linked": f"--crash -- spirv-opt --loop-peeling {FILES}",
    "strip-debug-dangling-id": f"--bad-output -- spirv-opt --strip-debug {FILES}",
    "unroll-duplicate-decoration": f"--bad-output -- spirv-opt-2023.1 --loop-unroll {FILES}",
    "val-unreachable-continue": "--same-error -- spirv-val-2023.1",
}
TIMED_CASE = "fusion-segfault-while-fusing"
RUNS = 40
ROUNDS = 3


def write_first_module(case: Path, folder: str) -> None:
    """The case of the linker has its other module inside its script."""
    if text := re.search(r"<<'END'.*?\n(.*)\nEND", (case / "test.sh").read_text(), re.DOTALL):
        command = ["spirv-as", "--target-env", "spv1.3", "-o", "first.spv", "-"]
        subprocess.run(command, input=text[1], text=True, cwd=folder, check=True)


def same_bug(program: Path, names: list[str], options: list[str]) -> bool:
    accepted = all_bytes = all_runs = 0
    for name in names:
        case = CASES / name
        with tempfile.TemporaryDirectory() as folder:
            write_first_module(case, folder)
            result, stats = Path(folder) / "small.spv", Path(folder) / "stats.json"
            command = [program, "-q", "-j1", case / "input.spv", "-o", result, "--stats", stats, *options]
            subprocess.run([*command, *shlex.split(CHECKS[name])], cwd=folder, check=True)
            test = subprocess.run([case / "test.sh", result], cwd=folder, capture_output=True)
            accepted += test.returncode == 0
            verdict = "accepted" if test.returncode == 0 else "REFUSED"
            module, runs = result.read_bytes(), json.loads(stats.read_text())["runs"]
            all_bytes, all_runs = all_bytes + len(module), all_runs + runs
            digest = hashlib.sha256(module).hexdigest()[:8]
            print(f"{name:32} {len(module):5} bytes {runs:4} runs  {digest}  {verdict}", flush=True)
    print(f"{accepted} of {len(names)} accepted, with {all_bytes} bytes and {all_runs} runs in all")
    return accepted == len(names)


@dataclass
class Cost:
    """Milliseconds for one run."""

    wall: float
    processor: float


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(program: Path, options: list[str]) -> Cost:
    """No run prints the pattern, so the crashing input is tried again and again, and nothing else is done."""
    check = ["--retries", str(RUNS - 1), "--grep", "never printed", *shlex.split(CHECKS[TIMED_CASE])]
    with tempfile.TemporaryDirectory() as folder:
        wall, processor = time.perf_counter(), processor_seconds()
        command = [program, CASES / TIMED_CASE / "input.spv", "-o", "small.spv", *options, *check]
        said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
        assert "killed by SIGSEGV" in said, said
        return Cost(1000 * (time.perf_counter() - wall) / RUNS, 1000 * (processor_seconds() - processor) / RUNS)


def site_cost(program: Path) -> None:
    # Under a launcher each run has a runner of its own, which must read the tool's files anew.
    for label, options in [("on this machine", []), ("under a launcher", ["--launcher", "env"])]:
        pairs = [(cost(program, [*options, "--crash-frames", "0"]), cost(program, options)) for _ in range(ROUNDS)]
        wall = statistics.median(traced.wall - plain.wall for plain, traced in pairs)
        processor = statistics.median(traced.processor - plain.processor for plain, traced in pairs)
        print(f"{label}: the site adds {processor:.1f} ms of processor time and {wall:.1f} ms of wall time to a run")


def main() -> None:
    match sys.argv[1:]:
        case ["same-bug", program, *words]:
            names = [word for word in words if word in CHECKS]
            options = [word for word in words if word not in CHECKS]
            sys.exit(not same_bug(Path(program).resolve(), names or list(CHECKS), options))
        case ["site-cost", program]:
            site_cost(Path(program).resolve())
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
