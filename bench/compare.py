"""Runs spirv-shrink and spirv-reduce on the same bugs, prints a Markdown table and plots size against script runs."""

import argparse
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator
from reducing import Reduction, add_options, checked_cases, reduce, spirv_shrink

PLOT_COLUMNS = 4


@dataclass
class Comparison:
    name: str
    input_size: int
    ours: Reduction
    peer: Reduction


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
    parser = argparse.ArgumentParser(prog="bench/run compare", description=__doc__)
    add_options(parser)
    parser.add_argument("--plot", type=Path, help="a file for the plot, such as docs/benchmarks.svg")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    cases = checked_cases(options.cases)
    print("| case | input bytes | spirv-shrink bytes | runs | s | spirv-reduce bytes | runs | s | our runs to its size |")
    print("|---" + "|--:" * 8 + "|")
    comparisons = []
    for case in cases:
        ours = reduce(spirv_shrink(options.jobs), case, options)
        peer = reduce(["spirv-reduce", "--step-limit=1000000"], case, options)
        comparisons.append(Comparison(case.name, (case / "input.spv").stat().st_size, ours, peer))
        print(table_row(comparisons[-1]), flush=True)
    print(f"\n{summary(comparisons)}")
    if options.plot:
        plot(comparisons, options.plot)
    return int(any(comparison.ours.fault for comparison in comparisons))


if __name__ == "__main__":
    sys.exit(main())
