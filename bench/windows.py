"""Runs on Windows; `bench/windows` starts it under Wine. Usage: windows.py PROGRAM EXAMPLES"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5
Command = list[str]


def seconds(commands: list[Command]) -> float:
    started = time.perf_counter()
    for command in commands:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def best_of(*jobs: list[Command]) -> list[float]:
    """The shortest time of each job. They take turns, so that a busy moment hits all alike."""
    rounds = [[seconds(job) for job in jobs] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds)]


def runs_of(reduction: Command) -> int:
    subprocess.run(reduction[:1] + ["--stats", "stats.json"] + reduction[1:], check=True, capture_output=True)
    return json.loads(Path("stats.json").read_text())["runs"]


def overhead(program: str, module: str, option: str) -> None:
    """A reduction, against as many bare starts of the tool and of the validator on its candidates."""
    start = [program, module, "-o", "out.spv", "-j1", "--crash"]
    tool = ["--", "spirv-opt", option, "{}", "-o", "{out}"]
    with tempfile.TemporaryDirectory() as folder:
        counter = Path(folder, "validator.cmd")
        counter.write_text('@echo.>>"%~dp0starts"\n@spirv-val %*\n')
        runs = runs_of(start + ["--validator", str(counter), "--temp-file-prefix", f"{folder}\\kept"] + tool)
        validations = len(Path(folder, "starts").read_text().splitlines())
        kept = [str(path) for path in Path(folder).glob("kept*")]
        alone = [["spirv-opt", option, kept[run % len(kept)], "-o", f"{folder}\\o.spv"] for run in range(runs)]
        alone += [["spirv-val", kept[run % len(kept)]] for run in range(validations)]
        whole, bare = best_of([start + tool], alone)
    print(f"{option}: {runs} runs and {validations} validations take {bare:.2f} s alone,", end=" ")
    print(f"and the reduction {whole:.2f} s: {whole / bare:.2f} times as long")


def site_cost(program: str, module: str, option: str) -> None:
    """The tool crashes on a fixed module in every run, so a reduction takes the same path with a site and without."""
    start = [program, module, "-o", "out.spv", "-j1", "--no-validate", "--crash"]
    tool = ["--", "spirv-opt", option, module, "-o", "{}"]
    traced, plain = start + tool, start + ["--crash-frames", "0"] + tool
    runs = [runs_of(traced), runs_of(plain)]
    with_site, without = (1000 * whole / count for whole, count in zip(best_of([traced], [plain]), runs))
    print(f"{option}: a crashing run takes {without:.0f} ms, and {with_site:.0f} ms with its site ({runs[0]} runs)")


def main() -> None:
    program, examples = sys.argv[1:]
    os.mkdir("bug")
    os.chdir("bug")
    for module, option in [("loop-peeling/shader.spv", "--loop-peeling"), ("crashes/7c628f07.spv", "--loop-fusion=100")]:
        shutil.copy(Path(examples, module), "in.spv")
        overhead(program, "in.spv", option)
        site_cost(program, "in.spv", option)


main()
