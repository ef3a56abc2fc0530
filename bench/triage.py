#!/usr/bin/env python3
"""Triages folders of 1,000 and 10,000 modules, of which three fail, and prints the runs, the time and the memory.

Usage: bench/triage.py [PROGRAM]
"""

import json
import os
import struct
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
MARK = "triage-me"
# The first word of an OpSourceExtension whose text takes three words.
SOURCE_EXTENSION = 4 << 16 | 4


def fill(folder: Path, count: int) -> None:
    """The modules differ in their generator word. Three carry the mark, right after the header."""
    module = (PROJECT / "bench/cases/unroll-duplicate-decoration/input.spv").read_bytes()
    mark = struct.pack("<I12s", SOURCE_EXTENSION, MARK.encode())
    for number in range(count):
        header = module[:8] + struct.pack("<I", number) + module[12:20]
        is_failing = number in (0, count // 2, count - 1)
        (folder / f"{number:05}.spv").write_bytes(header + (mark if is_failing else b"") + module[20:])


def measure(program: str, count: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "in").mkdir()
        (scratch / "work").mkdir()
        fill(scratch / "in", count)
        os.chdir(scratch / "work")
        options = ["-q", "-j2", "--no-validate", "--step-limit=0", "--stats=../stats.json"]
        started = time.monotonic()
        child = os.posix_spawn(program, [program, "../in", "-o", "../out", *options, "--", "grep", "-q", MARK], os.environ)
        _, status, usage = os.wait4(child, 0)
        seconds = time.monotonic() - started
        if status != 0:
            sys.exit(f"the triage of {count} modules failed")
        runs = json.loads((scratch / "stats.json").read_text())["runs"]
        failing = json.loads((scratch / "out/summary.json").read_text())["failures"][0]["inputs"]
        os.chdir(PROJECT)
        return f"| {count:,} | {len(failing)} | {runs:,} | {seconds:.0f} s | {usage.ru_maxrss / 1024:.1f} MB |"


def main() -> None:
    program = str(Path(sys.argv[1] if len(sys.argv) > 1 else PROJECT / "target/release/spirv-shrink").resolve())
    print("| modules | failing | runs | time | peak memory |\n|--:|--:|--:|--:|--:|")
    for count in (1_000, 10_000):
        print(measure(program, count), flush=True)


main()
