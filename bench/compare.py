"""Runs spirv-shrink and spirv-reduce on the same bugs, prints a Markdown table and plots size against script runs.

Both reducers call the same wrapper around a case's test.sh, and every figure comes from that wrapper's log or from
the output file. Start it through scripts/bench, which gets the tools. `scripts/bench --rounds` counts rounds instead.
"""

import argparse
import os
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

BENCH = Path(__file__).resolve().parent
PLOT_COLUMNS = 4


@dataclass
class Reduction:
    runs: int
    seconds: float
    # Script runs so far and bytes, for the input and for each smaller module that the script accepted.
    progress: list[tuple[int, int]]
    size: int
    # Why there is no sound result, or empty.
    fault: str

    def runs_to_reach(self, size: int) -> int | None:
        return next((runs for runs, reached in self.progress if reached <= size), None)


@dataclass
class Comparison:
    name: str
    input_size: int
    ours: Reduction
    peer: Reduction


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


def run_to_end(command: list[str], folder: Path, limit: float) -> str:
    silent = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=silent, stderr=silent, start_new_session=True) as reducer:
        try:
            return f"exit {reducer.returncode}" if reducer.wait(limit) else ""
        except subprocess.TimeoutExpired:
            return f"over {limit:g} s"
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
        started = time.monotonic()
        fault = run_to_end([*reducer, "input.spv", "-o", "output.spv", "--", str(wrapper)], folder, options.limit)
        seconds = time.monotonic() - started
        output = folder / "output.spv"
        fault = fault or fault_of(case, output)
        runs, progress = read_log(log, (case / "input.spv").stat().st_size)
        return Reduction(runs, seconds, progress, 0 if fault else output.stat().st_size, fault)


def table_row(comparison: Comparison) -> str:
    ours, peer = comparison.ours, comparison.peer
    cells = [f"`{comparison.name}`", f"{comparison.input_size:,}"]
    for reduction in (ours, peer):
        cells += [reduction.fault or f"{reduction.size:,}", f"{reduction.runs:,}", f"{reduction.seconds:.1f}"]
    cells.append(str(ours.runs_to_reach(peer.size) or "-"))
    return f"| {' | '.join(cells)} |"


def summary(comparisons: list[Comparison]) -> str:
    pairs = [(c.ours, c.peer) for c in comparisons if not c.ours.fault and not c.peer.fault]
    if not pairs:
        return "There is no case that both reducers finish."

    def mean(ratio: Callable[[Reduction, Reduction], float]) -> str:
        return f"{statistics.geometric_mean(ratio(ours, peer) for ours, peer in pairs):.1f}"

    lines = [
        f"spirv-reduce over spirv-shrink, as geometric means over the {len(pairs)} cases that both finish:",
        f"- size of the result: {mean(lambda ours, peer: peer.size / ours.size)}",
        f"- script runs: {mean(lambda ours, peer: peer.runs / ours.runs)}",
        f"- seconds: {mean(lambda ours, peer: peer.seconds / ours.seconds)}",
    ]
    if all(ours.runs_to_reach(peer.size) for ours, peer in pairs):
        sooner = mean(lambda ours, peer: peer.runs / (ours.runs_to_reach(peer.size) or 1))
        lines.append(f"- script runs until spirv-reduce's final size: {sooner}")
    totals = [sum(reduction.seconds for reduction in side) for side in zip(*pairs)]
    return "\n".join([*lines, f"\nSeconds in all on those: {totals[0]:.1f} against spirv-reduce's {totals[1]:.1f}."])


def plot(comparisons: list[Comparison], path: Path) -> None:
    # Text stays text and ids are stable, so that the file is small and its changes can be read.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bench", "font.size": 9})
    columns = min(PLOT_COLUMNS, len(comparisons))
    rows = -(-len(comparisons) // columns)
    figure = Figure(figsize=(1 + 2.4 * columns, 0.8 + 1.9 * rows), layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flatten()
    for panel, comparison in zip(panels, comparisons):
        sides = [("spirv-shrink", comparison.ours, "#0b62c4"), ("spirv-reduce", comparison.peer, "#d9730d")]
        for label, reduction, colour in sides:
            runs, sizes = zip(*reduction.progress, (max(reduction.runs, 1), reduction.progress[-1][1]))
            panel.step(runs, sizes, where="post", color=colour, label=label)
            panel.plot(runs[-1], sizes[-1], "x" if reduction.fault else "o", color=colour, markersize=5)
        panel.set(xscale="log", yscale="log")
        panel.set_title(comparison.name, fontsize=9)
        panel.grid(color="#e4e4e4")
        panel.spines[["top", "right"]].set_visible(False)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
            axis.set_minor_locator(NullLocator())
    panels[0].set_ylim(bottom=100)
    for panel in panels[len(comparisons) :]:
        panel.set_visible(False)
    figure.supxlabel("script runs (a dot marks the end, a cross no result)", fontsize=10)
    figure.supylabel("bytes", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders with input.spv and test.sh; default: bench/*")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="jobs of spirv-shrink; default: 1")
    parser.add_argument("--delay", type=float, default=0, help="seconds added to each script run")
    parser.add_argument("--limit", type=float, default=240, help="seconds for one reduction; default: 240")
    parser.add_argument("--plot", type=Path, default=BENCH.parent / "docs/benchmarks.svg", help="where the plot goes")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    cases = [case.resolve() for case in options.cases] or sorted(script.parent for script in BENCH.glob("*/test.sh"))
    for case in cases:
        if not os.access(case / "test.sh", os.X_OK) or not succeeds(case / "test.sh", case / "input.spv"):
            sys.exit(f"{case}/test.sh does not accept input.spv; check the folder and the releases of the tools it calls")

    print("| case | input bytes | spirv-shrink bytes | runs | s | spirv-reduce bytes | runs | s | our runs to its size |")
    print("|---" + "|--:" * 8 + "|")
    comparisons = []
    for case in cases:
        ours = reduce(["spirv-shrink", f"-j{options.jobs}"], case, options)
        peer = reduce(["spirv-reduce", "--step-limit=1000000"], case, options)
        comparisons.append(Comparison(case.name, (case / "input.spv").stat().st_size, ours, peer))
        print(table_row(comparisons[-1]), flush=True)
    print(f"\n{summary(comparisons)}")
    plot(comparisons, options.plot)
    return int(any(comparison.ours.fault for comparison in comparisons))


if __name__ == "__main__":
    sys.exit(main())
