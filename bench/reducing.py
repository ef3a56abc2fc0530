"""One reduction of a case, watched from outside: every figure comes from a wrapper around the case's test.sh, from the
output file or from /proc."""

import argparse
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
POLL_SECONDS = 0.02


@dataclass
class Cost:
    """Of the reducer's own process, without the script and the validator."""

    seconds: float = 0
    peak_bytes: int = 0

    def update(self, pid: int) -> None:
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        self.seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            self.peak_bytes = int(peak[1]) * 1024


@dataclass
class Reduction:
    runs: int
    seconds: float
    # Script runs so far and bytes, for the input and for each smaller module that the script accepted.
    progress: list[tuple[int, int]]
    size: int
    # Why there is no sound result, or empty.
    fault: str
    cost: Cost

    def runs_to_reach(self, size: int) -> int | None:
        return next((runs for runs, reached in self.progress if reached <= size), None)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def write_wrapper(path: Path, script: Path, log: Path, delay: float) -> None:
    """The wrapper logs "run" at each start, and the candidate's size at each success."""
    pause = f"sleep {delay}\n" if delay else ""
    quoted_log = shlex.quote(str(log))
    path.write_text(
        f'#!/bin/sh\necho run >>{quoted_log}\n{pause}{shlex.quote(str(script))} "$1" && wc -c <"$1" >>{quoted_log}\n'
    )
    path.chmod(0o755)


def read_log(log: Path, input_size: int) -> tuple[int, list[tuple[int, int]]]:
    runs, progress = 0, [(1, input_size)]
    for entry in log.read_text().split():
        if entry == "run":
            runs += 1
        elif int(entry) < progress[-1][1]:
            progress.append((runs, int(entry)))
    return runs, progress


def run_to_end(command: list[str], folder: Path, limit: float, cost: Cost) -> str:
    silent = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=silent, stderr=silent, start_new_session=True) as reducer:
        try:
            deadline = time.monotonic() + limit
            while reducer.poll() is None:
                if time.monotonic() > deadline:
                    return f"over {limit:g} s"
                time.sleep(POLL_SECONDS)
                cost.update(reducer.pid)
            return f"exit {reducer.returncode}" if reducer.returncode else ""
        finally:
            if reducer.poll() is None:
                os.killpg(reducer.pid, signal.SIGTERM)


def fault_of(case: Path, output: Path) -> str:
    if not output.exists() or not succeeds(case / "test.sh", output):
        return "not interesting"
    if succeeds("spirv-val", case / "input.spv") and not succeeds("spirv-val", output):
        return "invalid"
    if output.stat().st_size >= (case / "input.spv").stat().st_size:
        return "no smaller"
    return ""


def reduce(reducer: list[str], case: Path, options: argparse.Namespace) -> Reduction:
    with tempfile.TemporaryDirectory() as scratch:
        folder, log, wrapper = (Path(scratch, name) for name in ("work", "log", "wrapper.sh"))
        folder.mkdir()
        log.touch()
        shutil.copy(case / "input.spv", folder)
        write_wrapper(wrapper, case / "test.sh", log, options.delay)
        started, cost = time.monotonic(), Cost()
        command = [*reducer, "input.spv", "-o", "output.spv", "--", str(wrapper)]
        fault = run_to_end(command, folder, options.limit, cost)
        seconds = time.monotonic() - started
        output = folder / "output.spv"
        fault = fault or fault_of(case, output)
        runs, progress = read_log(log, (case / "input.spv").stat().st_size)
        return Reduction(runs, seconds, progress, 0 if fault else output.stat().st_size, fault, cost)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", type=Path, help="folders with input.spv and test.sh; default: bench/*")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="jobs of spirv-shrink; default: 1")
    parser.add_argument("--delay", type=float, default=0, help="seconds added to each script run")
    parser.add_argument("--limit", type=float, default=600, help="seconds for one reduction; default: 600")


def checked_cases(given: list[Path]) -> list[Path]:
    cases = [case.resolve() for case in given] or sorted(script.parent for script in CASES.glob("*/test.sh"))
    for case in cases:
        if not os.access(case / "test.sh", os.X_OK) or not succeeds(case / "test.sh", case / "input.spv"):
            sys.exit(f"{case}/test.sh does not accept input.spv; check the folder and the releases of its tools")
    return cases


def spirv_shrink(jobs: int) -> list[str]:
    """It gets the validator's widest environment, which is the one that spirv-reduce uses."""
    return ["spirv-shrink", f"-j{jobs}", "--target-env", "spv1.6"]
