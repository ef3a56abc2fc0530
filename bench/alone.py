"""Runs spirv-shrink on cases, and prints a Markdown table of sizes, script runs and its own cost."""

import argparse
import statistics
import sys

from reducing import add_options, checked_cases, reduce, spirv_shrink


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run alone", description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    cases = checked_cases(options.cases)
    print("| case | input bytes | bytes | floor | runs | own s | peak MB |\n|---" + "|--:" * 6 + "|")
    reductions = []
    for case in cases:
        ours = reduce(spirv_shrink(options.jobs), case, options)
        reductions.append(ours)
        floor = case / "floor.spv"
        cells = [
            f"`{case.name}`",
            f"{(case / 'input.spv').stat().st_size:,}",
            ours.fault or f"{ours.size:,}",
            f"{floor.stat().st_size:,}" if floor.exists() else "-",
            f"{ours.runs:,}",
            f"{ours.cost.seconds:.2f}",
            f"{ours.cost.peak_bytes / 1e6:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    if any(ours.fault for ours in reductions):
        return 1
    runs = statistics.geometric_mean(ours.runs for ours in reductions)
    size = statistics.geometric_mean(ours.size for ours in reductions)
    print(f"\nGeometric means: {runs:.1f} runs and {size:.0f} bytes.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
