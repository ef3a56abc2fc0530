#!/usr/bin/env python3
"""Measures the evaluator: how fast it is, and whether it ever calls a driver's result wrong.

It needs glslangValidator. Pick a driver with VK_ICD_FILENAMES. Times are processor times of whole runs of the program.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GENERATOR = Path(__file__).parent.parent / "tests/integration/evaluator/random_shader.py"
ROUNDS = 2_000_000
LOOP = """#version 450
layout(binding = 0) buffer Data {{ {kind} x; }};
void main() {{ {kind} sum = x; for (uint i = 0u; i < {rounds}u; i++) sum = {step}; x = sum; }}
"""
LOOP_STEPS = {"uint": "(sum ^ i) * 3u + 1u", "float": "sum * 0.5 + float(i & 7u)"}
# As glslang writes the shorter loop, counting neither labels nor merge instructions.
INSTRUCTIONS_PER_ROUND = 15
# The first of these that a run prints tells what became of the module.
VERDICTS = {
    "specification allows": "right",
    "its outputs are unknown": "left to the driver",
    "it stores nothing": "store nothing",
    "it is undefined": "undefined",
    "cannot be evaluated": "not evaluated",
    "": "not run by the driver",
}


def compile_shader(source: str, module: Path) -> Path:
    command = ["glslangValidator", "--target-env", "vulkan1.1", "--stdin", "-S", "comp", "-o", str(module)]
    subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.DEVNULL)
    return module


def seconds(command: list[str | Path], repeats: int) -> float:
    """The least of several runs, since other work on the machine only adds to it."""
    times = []
    for _ in range(repeats):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def speed(given: argparse.Namespace, scratch: Path) -> None:
    def evaluation(module: Path) -> list[str | Path]:
        return [given.program, "--run", "--no-validate", module]

    for kind, step in LOOP_STEPS.items():
        module = compile_shader(LOOP.format(kind=kind, rounds=ROUNDS, step=step), scratch / "loop.spv")
        subprocess.run(evaluation(module), check=True, stdout=subprocess.DEVNULL)
        rate = ROUNDS * INSTRUCTIONS_PER_ROUND / seconds(evaluation(module), 3)
        print(f"{kind} loop: {rate / 1e6:.0f} million instructions a second")
    if given.modules:
        empty = compile_shader("#version 450\nvoid main() {}", scratch / "empty.spv")
        start = seconds(evaluation(empty), 30)
        times = sorted(seconds(evaluation(module), 3) - start for module in given.modules)
        print(f"an empty shader: {start * 1e3:.2f} ms")
        print(f"{len(times)} modules, beyond that: median {statistics.median(times) * 1e3:.2f} ms, most {times[-1] * 1e3:.0f} ms")


def random_shader(seed: int, given: argparse.Namespace, scratch: Path) -> Path:
    """In every other one, rounding steers branches and becomes integers. Two in three use subgroups and images."""
    flags = ["--chaotic"] * (seed % 2) + ["--subgroups", "--images"] * (seed % 3 > 0) + ["--alone"] * given.alone
    source = subprocess.run([sys.executable, GENERATOR, str(seed), *flags], capture_output=True, text=True, check=True)
    return compile_shader(source.stdout, scratch / f"random-{seed}.spv")


def alarms(given: argparse.Namespace, scratch: Path) -> None:
    options = ["--wrong-result", "--vulkan", "--step-limit=0", "--timeout=60"]
    options += [f"--{name}={value}" for name, value in [("seed", given.seed), ("device", given.device)] if value is not None]

    def verdict(number: int, subject: Path | int) -> str:
        module = subject if isinstance(subject, Path) else random_shader(subject, given, scratch)
        command = [given.program, module, "-o", scratch / f"out-{number}.spv", *options]
        if isinstance(subject, int):
            command.append("--set=@texels=distinct")
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if run.returncode != 0:
            return next(verdict for text, verdict in VERDICTS.items() if text in run.stderr)
        print(module.name, *[line.strip() for line in run.stderr.splitlines() if "should be" in line], flush=True)
        return "wrong"

    subjects = [*given.modules, *range(given.first, given.first + given.random)]
    with ThreadPoolExecutor(given.jobs) as pool:
        tally = Counter(pool.map(verdict, range(len(subjects)), subjects))
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))


def search(given: argparse.Namespace, scratch: Path) -> None:
    """A right tool is tried on all seeds, and then on what the search finds. So the search takes less than this."""
    command = ["-o", scratch / "out.spv", "--wrong-result", "--no-validate", "--", "cp", "{}", "{out}"]
    times = sorted(seconds([given.program, module, *command], 1) for module in given.modules)
    tenth = times[len(times) * 9 // 10]
    print(f"{len(times)} modules: median {statistics.median(times):.3f} s, nine in ten {tenth:.3f} s, most {times[-1]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for action in [speed, search, alarms]:
        command = commands.add_parser(action.__name__)
        command.set_defaults(action=action)
        command.add_argument("program", help="a release build of spirv-shrink")
        command.add_argument("modules", type=Path, nargs="*")
        if action is alarms:
            command.add_argument("--random", type=int, default=0, metavar="N", help="also try N random shaders")
            command.add_argument("--first", type=int, default=1, metavar="N", help="the number of the first of them")
            command.add_argument("--alone", action="store_true", help="give them one invocation instead of four")
            command.add_argument("--device", metavar="TEXT", help="passed on to the program")
            command.add_argument("--jobs", type=int, default=1, metavar="N", help="how many shaders to try at once")
            command.add_argument("--seed", type=int, help="try only this data")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        given.action(given, Path(scratch))


if __name__ == "__main__":
    main()
