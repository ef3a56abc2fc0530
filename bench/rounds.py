"""Counts how many script runs must follow one another at each -j, as if every run took the same time and all else none.

Each run waits at a barrier, which opens once the reducer and all its children have nothing else to do. So a count for
many jobs needs neither as many cores nor a clock.
"""

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reducing import POLL_SECONDS, checked_cases, spirv_shrink

# A single look might fall between one thread's work and the next's.
IDLE_LOOKS = 3


def is_busy(pid: int | str) -> bool:
    try:
        for thread in Path(f"/proc/{pid}/task").iterdir():
            state = (thread / "stat").read_text().rpartition(")")[2].split()[0]
            if state != "S" or any(map(is_busy, (thread / "children").read_text().split())):
                return True
    except (FileNotFoundError, ProcessLookupError):
        return True
    return False


def open_barrier(barrier: Path) -> bool:
    """Each run waits to read from a pipe of its own. Says whether any did."""
    released = False
    for pipe in list(barrier.iterdir()):
        # A run that was cancelled has left a pipe that nobody reads.
        with contextlib.suppress(OSError):
            os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
            released = True
        pipe.unlink()
    return released


def count_rounds(case: Path, jobs: int) -> int:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as barrier:
        wrapper = Path(scratch, "wrapper.sh")
        pipe, script = f"{shlex.quote(barrier)}/$$", shlex.quote(str(case / "test.sh"))
        wrapper.write_text(f'#!/bin/sh\nmkfifo {pipe} && : <{pipe}\nexec {script} "$1"\n')
        wrapper.chmod(0o755)
        command = [*spirv_shrink(jobs), "--timeout", "600", str(case / "input.spv"), "-o", "output.spv", "--", wrapper]
        rounds, idle_looks = 0, 0
        with subprocess.Popen(command, cwd=scratch, stderr=subprocess.DEVNULL) as reducer:
            while reducer.poll() is None:
                time.sleep(POLL_SECONDS)
                idle_looks = 0 if is_busy(reducer.pid) else idle_looks + 1
                if idle_looks >= IDLE_LOOKS and open_barrier(Path(barrier)):
                    rounds, idle_looks = rounds + 1, 0
        if reducer.returncode:
            sys.exit(f"spirv-shrink exits with {reducer.returncode} on {case}")
        return rounds


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run rounds", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders with input.spv and test.sh; default: bench/*")
    parser.add_argument("-j", "--jobs", default="1,2,8,32", help="the numbers of jobs; default: 1,2,8,32")
    options = parser.parse_args()
    all_jobs = [int(jobs) for jobs in options.jobs.split(",")]

    def print_row(name: str, cells: list[int]) -> None:
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)

    print_row("case, at `-j`", all_jobs)
    print("|---" + "|--:" * len(all_jobs) + "|")
    rows = []
    for case in checked_cases(options.cases):
        rows.append([count_rounds(case, jobs) for jobs in all_jobs])
        print_row(f"`{case.name}`", rows[-1])
    print_row("all", [sum(column) for column in zip(*rows)])


if __name__ == "__main__":
    main()
