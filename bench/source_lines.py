"""Do the named source lines lead to the bug? Compiles the source of each real bug with debug information, reduces it,
takes the code out of the lines that were named, and tries the case's script on the changed source."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reducing import CASES, spirv_shrink, succeeds

LINKED_SOURCES = CASES.parent.parent / "examples/loop-peeling"
SSA = ("--ssa-rewrite", "--eliminate-dead-code-aggressive")
INLINED = ("--merge-return", "--inline-entry-points-exhaustive", "--eliminate-dead-functions", "--ssa-rewrite")
MAX_ROUNDS = 3
TYPE = r"(?:(?:const|highp|mediump|lowp) )*\w+"


@dataclass(frozen=True)
class Recipe:
    """How a case's input was made from its source, as its test.sh says, but with the debug information left in."""

    environment: str = "vulkan1.0"
    passes: tuple[str, ...] = ()
    # A pattern and its replacement, for the disassembly.
    edit: tuple[str, str] | None = None


RECIPES = {
    "canonicalize-recursive-type": Recipe("vulkan1.2"),
    "ccp-insert-into-null": Recipe(
        passes=("--eliminate-local-single-block", "--convert-local-access-chains", "--ssa-rewrite"),
        edit=(r"OpConstantComposite %Sway .*", "OpConstantNull %Sway"),
    ),
    "fold-matrix-null-column": Recipe(edit=(r"OpConstantComposite %v3float( %float_0){3}$", "OpConstantNull %v3float")),
    "fusion-gcd-divides-by-zero": Recipe(passes=SSA),
    "fusion-segfault-while-fusing": Recipe(passes=("-O",)),
    "gather-nonconst-offset": Recipe(edit=(r"(OpImageGather .*) Offset", r"\1 ConstOffset")),
    "link-debug-line-stale-ids": Recipe("vulkan1.1"),
    "msl-unsized-array-assert": Recipe("vulkan1.2", ("-O",)),
    "partial-unroll-narrow-counter": Recipe(passes=INLINED),
    "partial-unroll-phi-parents": Recipe(passes=SSA),
    "partial-unroll-shared-merge": Recipe(passes=INLINED),
    "unroll-duplicate-decoration": Recipe(passes=INLINED),
}


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, capture_output=True, check=True, text=True).stdout


@dataclass
class Build:
    """A case's sources in a scratch folder, and the module that is made of them."""

    case: Path
    flag: str
    folder: Path

    @property
    def module(self) -> Path:
        return self.folder / "input.spv"

    def compiles(self, source: Path) -> bool:
        environment = RECIPES.get(self.case.name, Recipe()).environment
        entry = f"{source.suffix[1:]}_main" if len(list(self.folder.glob("source.*"))) > 1 else "main"
        options = ["-V", self.flag, "--target-env", environment, "-e", entry, "--source-entrypoint", "main"]
        return succeeds("glslang", *options, source, "-o", self.folder / f"{source.suffix[1:]}.spv")

    def shows_bug(self) -> bool:
        recipe, sources = RECIPES.get(self.case.name, Recipe()), sorted(self.folder.glob("source.*"))
        if not all(self.compiles(source) for source in sources):
            sys.exit(f"a source of {self.case.name} does not compile")
        modules = [self.folder / f"{source.suffix[1:]}.spv" for source in sources]
        if len(modules) > 1:
            output_of("spirv-link", *modules, "-o", self.module)
        else:
            shutil.copy(modules[0], self.module)
        if recipe.passes:
            output_of("spirv-opt", *recipe.passes, self.module, "-o", self.module)
        if recipe.edit:
            text = re.sub(*recipe.edit, output_of("spirv-dis", self.module), flags=re.MULTILINE)
            output_of("spirv-as", "--target-env", recipe.environment, "-o", self.module, "-", text=text)
        return succeeds(self.case / "test.sh", self.module)

    def reduce(self) -> tuple[list[tuple[Path, int]], bool]:
        """The lines that are named, and whether any code remains."""
        result = self.folder / "result.spv"
        command = [*spirv_shrink(1), self.module, "-o", result, "--", self.case / "test.sh"]
        said = subprocess.run(command, cwd=self.folder, capture_output=True, check=True, text=True).stderr
        named = re.findall(r"^    (?:(\S+):|line )(\d+)", said.partition("came from:")[2], flags=re.MULTILINE)
        code = output_of("spirv-dis", result).partition("= OpFunction ")[2].splitlines()[1:]
        frame = r"Op(Function|Label|Return|Branch |Variable|Unreachable)|OpExtInst %\w+ %\w+ (Debug|\d)"
        # A line without a file is emptied in each source.
        sources = sorted(self.folder.glob("source.*"))
        places = [(source, int(line)) for file, line in named for source in ([Path(file)] if file else sources)]
        return places, any(not re.search(frame, line) for line in code)

    def empty(self, source: Path, number: int) -> None:
        """Gives a line the first of its emptied forms with which the source still compiles."""
        lines = source.read_text().splitlines()
        before, line, after = lines[: number - 1], lines[number - 1], lines[number:]
        for form in [*emptied_forms(line, before), line]:
            source.write_text("\n".join([*before, form, *after, ""]))
            if self.compiles(source):
                return


def emptied_forms(line: str, before: list[str]) -> Iterator[str]:
    """The same rules for every case. Each form keeps only what the other lines may need."""
    opened = line.count("{") - line.count("}")
    if line.rstrip().endswith((";", "{", "}")):
        yield "{" * opened + "}" * -opened
    if function := re.match(rf"({TYPE}) \w+\(.*?\) *\{{", line):
        yield f"{function[0]} {function[1]} unset; return unset; }}"
    if re.match(r"\s*return\b", line):
        yield [match[1] for each in before if (match := re.match(rf"({TYPE}) \w+\(", each))][-1] + " unset; return unset;"
    if loop := re.match(r"\s*(?:\[\[\w+\]\] )?for ?\(([^;]*);", line):
        yield f"{loop[1]};" + "{" * opened
        yield f"for ({loop[1]}; false;)" + "{" * opened
    if re.match(r"\s*if\b", line):
        yield "if (false)" + "{" * opened
    flat = line
    while "(" in flat and (flatter := re.sub(r"\([^()]*\)", "", flat)) != flat:
        flat = flatter
    yield re.sub(r"=[^,;]*", "", flat)


@dataclass
class Trial:
    # Why the case does not count, or empty.
    excuse: str = ""
    # The lines of each reduction. Another follows for as long as the changed source fails.
    rounds: list[list[int]] = field(default_factory=list)
    is_cured: bool = False


def measure(case: Path, flag: str) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        build, trial = Build(case, flag, Path(scratch)), Trial()
        for source in list(case.glob("source.*")) or LINKED_SOURCES.glob("source.*"):
            shutil.copy(source, scratch)
        if not build.shows_bug():
            return Trial("does not show")
        while not trial.is_cured and len(trial.rounds) < MAX_ROUNDS:
            named, needs_code = build.reduce()
            if not needs_code and not trial.rounds:
                return Trial("needs no code")
            numbers = list(dict.fromkeys(number for _, number in named))
            is_stuck = not numbers or numbers in trial.rounds
            trial.rounds.append(numbers)
            if is_stuck:
                break
            for source, number in named:
                build.empty(source, number)
            trial.is_cured = not build.shows_bug()
        return trial


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run source_lines", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="folders of bench/cases; default: all")
    cases = [case.resolve() for case in parser.parse_args().cases] or sorted(CASES.iterdir())
    print("| case | flag | lines | the failure ends |\n|---|---|---|---|")
    trials = []
    for case in cases:
        for flag in ("-g", "-gVS"):
            trial = measure(case, flag)
            lines = "; then ".join(", ".join(map(str, numbers)) or "none" for numbers in trial.rounds)
            verdict = trial.excuse or ("yes" if trial.is_cured else "no")
            print(f"| `{case.name}` | `{flag}` | {lines or '-'} | {verdict} |", flush=True)
            trials += [] if trial.excuse else [trial]
    cured = [trial for trial in trials if trial.is_cured]
    print(
        f"\nOf {len(trials)} failures that show and need code, {sum(bool(trial.rounds[0]) for trial in trials)} get lines. "
        f"Emptying those ends {sum(len(trial.rounds) == 1 for trial in cured)}, "
        f"and {len(cured)} end within {MAX_ROUNDS} reductions."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
