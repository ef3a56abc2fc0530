"""Switches off each mechanism and each move of the search in turn, and prints what the runs and sizes become.

The reductions use the library, in one process for each row, and remember what the scripts and spirv-val have said
in target/ablation. So a row costs only the modules that no earlier row has met. Figures are geometric means, against
those with nothing switched off. Give it no held-out case.
"""

import argparse
import os
import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from reducing import CASES, checked_cases

PROJECT = CASES.parent.parent
FOLDER = PROJECT / "target/ablation"
VARIABLE = "SPIRV_SHRINK_TUNING"
NEVER = 1_000_000_000
# What switches each mechanism off, by the names in src/search/tuning.rs.
MECHANISMS = {
    "batches": "batch_chance=1",
    "the fitted table": "corrections=0",
    "learning by move": f"kind_weight={NEVER}",
    "learning by like sites": f"class_weight={NEVER}",
    "better chances in long lists": f"long_list={NEVER}",
    "the presumed yes": "presumed_chance=2",
    "the first of a kind as a clue": "new_operation=0;new_pattern=0;support_share=1",
    "links as a clue": "linked_finds=0",
    "nearness as a clue": "near_finds=0",
    "putting needed kinds first": "suspect_kind=2",
    "bulk edits": f"bulk_units={NEVER}",
    "the sweep's sample": f"sample={NEVER};most_looked_at={NEVER}",
    "shuffled ids": f"suspicious_noes={NEVER}",
    "renumbering along": "renumbers_along=2",
    "skipping a second binary reduction": "found_share=2",
}


@dataclass
class Outcome:
    sizes: list[int]
    runs: list[int]
    moves: set[str]


def build() -> Path:
    command = ["cargo", "build", "--release", "--no-default-features", "--example", "ablate", "--target-dir", str(FOLDER)]
    subprocess.run(command, cwd=PROJECT, env={**os.environ, VARIABLE: ""}, check=True)
    return FOLDER / "release/examples/ablate"


def reduce_all(command: list[str | Path], change: str) -> Outcome:
    environment = {**os.environ, VARIABLE: change}
    log = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    results = re.findall(r"^= .* (\d+) (\d+)$", log, re.MULTILINE)
    edits = re.findall(r"^(?!binary-reduction|renumber)[a-z-]+: (.*) \(chance", log, re.MULTILINE)
    moves = {re.sub(r" x\d+$", "", edit) for batch in edits for edit in batch.split(", ")} - {"with other ids"}
    return Outcome([int(size) for size, _ in results], [int(runs) for _, runs in results], moves)


def row(name: str, outcome: Outcome, base: Outcome) -> str:
    runs = [new / old for new, old in zip(outcome.runs, base.runs, strict=True)]
    sizes = [new / old for new, old in zip(outcome.sizes, base.sizes, strict=True)]
    ratios = [statistics.geometric_mean(runs), max(runs), statistics.geometric_mean(sizes), max(sizes)]
    return f"| {name} | " + " | ".join(f"{ratio - 1:+.1%}" for ratio in ratios) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run ablate", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders with input.spv and test.sh; default: bench/cases/*")
    parser.add_argument("--only", choices=["mechanisms", "moves"])
    parser.add_argument("--change", action="append", help="try other numbers instead, as batch_chance=0.5;sample=4")
    parser.add_argument("--target-env", default="spv1.6", help="some moves pay only under Vulkan's rules: vulkan1.3")
    parser.add_argument("--program", type=Path, help=f"examples/ablate.rs, built with {VARIABLE} set")
    parser.add_argument("--memo", type=Path, default=FOLDER / "memo", help="delete it when a script or tool changes")
    options = parser.parse_args()
    cases, program = checked_cases(options.cases), options.program or build()
    options.memo.mkdir(parents=True, exist_ok=True)

    command = [program, options.memo, options.target_env, *cases]
    base = reduce_all(command, "")
    changes = dict(MECHANISMS) if options.only != "moves" else {}
    if options.only != "mechanisms":
        changes |= {f"`{move}`": f"without={move}" for move in sorted(base.moves)}
    if options.change:
        changes = {change: change for change in options.change}
    print("| without | runs | at worst | size | at worst |\n|---|--:|--:|--:|--:|")
    for name, change in changes.items():
        print(row(name, reduce_all(command, change), base), flush=True)


if __name__ == "__main__":
    main()
