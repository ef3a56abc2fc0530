"""Derives src/search/corrections.rs: for each move, a power to which the chance that its pass gives is raised.

It reduces the cases with --verbose, which tells the edits and the predicted chance of each candidate, and finds the
powers under which the verdicts are likeliest. Those correct the ones in use, so it can be repeated until they settle.
Give it no held-out case.
"""

import argparse
import math
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from reducing import CASES, spirv_shrink

TABLE = CASES.parent.parent / "src/search/corrections.rs"
VERDICT = re.compile(r"^(?P<pass>[a-z-]+): (?P<edits>.+) \(chance (?P<chance>[0-9.]+)\): \d+ bytes, (?P<verdict>.*)$")
# These get their chances in other ways.
OTHER_PASSES = {"binary-reduction", "renumber"}
# An edit that has failed before has a fixed chance below this.
LEAST_CHANCE = 0.025
# The variance of the logarithm of a power, before any verdict. It keeps a move that is seldom tried near 1.
PRIOR_VARIANCE = 0.25
# A power that is nearer to 1 than this is left out.
NEGLIGIBLE = 0.08
STEPS = [step / 20 for step in range(-30, 31)]
ROUNDS = 4

HEADER = """//! Written by `bench/run fit`. The chance that a pass gives an edit is raised to the power that its move has here.

#[rustfmt::skip]
pub const CORRECTIONS: &[(&str, f64)] = &[
"""


@dataclass
class Trial:
    # The share of each move in the logarithm of the predicted chance.
    shares: dict[str, float]
    chance: float
    succeeded: bool

    def log_likelihood(self, log_factors: dict[str, float]) -> float:
        power = sum(share * math.exp(log_factors[move]) for move, share in self.shares.items())
        return power * math.log(self.chance) if self.succeeded else math.log1p(-(self.chance**power))


def parse_trial(line: str) -> Trial | None:
    found = VERDICT.match(line)
    if not found or found["pass"] in OTHER_PASSES or "with other ids" in line:
        return None
    chance = min(float(found["chance"]), 0.999)
    counts = {}
    for edit in found["edits"].split(", "):
        counted = re.fullmatch(r"(.+) x(\d+)", edit)
        counts[counted[1] if counted else edit] = int(counted[2]) if counted else 1
    shares = {move: count / sum(counts.values()) for move, count in counts.items()}
    return Trial(shares, chance, found["verdict"] == "interesting") if chance >= LEAST_CHANCE else None


def log_of(case: Path) -> str:
    """A file is taken to be the log of earlier reductions."""
    if case.is_file():
        return case.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        command = [*spirv_shrink(1), "--verbose", str(case / "input.spv")]
        command += ["-o", f"{scratch}/small.spv", "--", str(case.resolve() / "test.sh")]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def fit(trials_by_move: dict[str, list[Trial]], powers: dict[str, float]) -> dict[str, float]:
    """Improves one move's power at a time."""
    log_factors = dict.fromkeys(trials_by_move, 0.0)
    for _ in range(ROUNDS):
        for move, trials in trials_by_move.items():
            scores = {}
            for step in STEPS:
                log_factors[move] = step
                penalty = (math.log(powers.get(move, 1)) + step) ** 2 / (2 * PRIOR_VARIANCE)
                scores[step] = sum(trial.log_likelihood(log_factors) for trial in trials) - penalty
            log_factors[move] = max(scores, key=scores.__getitem__)
    return {move: powers.get(move, 1) * math.exp(step) for move, step in log_factors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run fit", description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders with input.spv and test.sh")
    trials_by_move: dict[str, list[Trial]] = defaultdict(list)
    for case in parser.parse_args().cases:
        for trial in filter(None, map(parse_trial, log_of(case).splitlines())):
            for move in trial.shares:
                trials_by_move[move].append(trial)

    in_use = {move: float(power) for move, power in re.findall(r'\("(.+)", ([0-9.]+)\)', TABLE.read_text())}
    powers = fit(trials_by_move, in_use)
    print("| move | runs | successes | predicted | power |\n|---|--:|--:|--:|--:|")
    for move, trials in sorted(trials_by_move.items()):
        successes, predicted = sum(trial.succeeded for trial in trials), sum(trial.chance for trial in trials)
        print(f"| {move} | {len(trials)} | {successes} | {predicted:.1f} | {powers[move]:.2f} |")
    rows = [f'    ("{move}", {power:.2f}),\n' for move, power in sorted(powers.items()) if abs(power - 1) > NEGLIGIBLE]
    TABLE.write_text(f"{HEADER}{''.join(rows)}];\n")


if __name__ == "__main__":
    main()
