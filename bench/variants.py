"""Makes cases from the shaders of the real bugs, each with a script that wants some property in place of the bug.

The cases of every other shader go to OUT/tuning, and the rest to OUT/held-out, which is only ever measured. The same
seed and tools give the same cases.
"""

import argparse
import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reducing import CASES

CASES_PER_SHADER = 3
# Nearly every module has these, so wanting one would be no test.
EVERYWHERE = {"OpLabel", "OpFunction", "OpFunctionEnd", "OpReturn", "OpBranch", "OpVariable", "OpLine", "OpExtInst"}
OPTIMIZER_PASSES = [
    "--ssa-rewrite --ccp",
    "--ssa-rewrite --if-conversion",
    "--ssa-rewrite --loop-unroll",
    "--ssa-rewrite --loop-invariant-code-motion --redundancy-elimination",
    "--ssa-rewrite --simplify-instructions",
    "--scalar-replacement",
    "--convert-local-access-chains",
    "--merge-return --inline-entry-points-exhaustive",
    "--eliminate-local-single-block",
]
LIST = 'spirv-dis --raw-id --no-indent "$1"'


@dataclass
class Instruction:
    result: str | None
    opcode: str
    operands: list[str]


@dataclass
class Wish:
    summary: str
    shell: str


def output_of(*command: str | Path, stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    return b"" if done.returncode else done.stdout


def instructions(module: bytes) -> list[Instruction]:
    listing = output_of("spirv-dis", "--raw-id", "--no-indent", "-", stdin=module).decode(errors="replace")
    found = re.finditer(r"^(?:(%\d+) = )?(Op\w+)(.*)$", listing, re.MULTILINE)
    return [Instruction(each[1], each[2], each[3].split()) for each in found]


def code(module: bytes) -> list[Instruction]:
    """The instructions of functions that tell one module from another."""
    everything = instructions(module)
    start = next((at for at, each in enumerate(everything) if each.opcode == "OpFunction"), len(everything))
    return [each for each in everything[start:] if each.opcode not in EVERYWHERE]


def optimized(shader: Path, flags: str) -> bytes:
    return output_of("spirv-opt", *flags.split(), shader, "-o", "-")


def chains(shader: Path) -> list[Wish]:
    body = code(shader.read_bytes())
    definitions = {each.result: each for each in body}

    def sources(user: Instruction) -> list[Instruction]:
        return [definitions[operand] for operand in user.operands if operand in definitions]

    found = {(a.opcode, b.opcode, c.opcode) for c in body for b in sources(c) for a in sources(b)}
    return [
        Wish(
            f"an {a} that feeds an {b} that feeds an {c}",
            f"{LIST} | awk '\n"
            "  function takes(set,  i) { for (i = 2; i <= NF; i++) if ($i in set) return 1 }\n"
            f"  /{c} / && takes(second) {{ found = 1 }}\n"
            f'  $3 == "{b}" && takes(first) {{ second[$1] }}\n'
            f'  $3 == "{a}" {{ first[$1] }}\n'
            "  END { exit !found }'",
        )
        for a, b, c in sorted(found)
    ]


def survivors(shader: Path) -> list[Wish]:
    return [
        Wish(f"an {opcode} that survives the optimizer", f'spirv-opt -O "$1" -o - | spirv-dis - | grep -qw {opcode}')
        for opcode in sorted({each.opcode for each in code(optimized(shader, "-O"))})
    ]


def translations(shader: Path) -> list[Wish]:
    metal = output_of("spirv-cross-2021", "--msl", shader).decode()
    return [
        Wish(
            f"Metal in which {outer} is called on {inner}",
            f"spirv-cross-2021 --msl \"$1\" | grep -q '\\<{outer}(.*\\<{inner}('",
        )
        for outer, inner in sorted(set(re.findall(r"=.*?\b([a-z]+[234]?)\(.*?\b([a-z]+[234]?)\(", metal)))
    ]


def rewrites(shader: Path) -> list[Wish]:
    before = Counter(each.opcode for each in code(shader.read_bytes()))
    wishes = []
    for flags in OPTIMIZER_PASSES:
        after = Counter(each.opcode for each in code(optimized(shader, flags)))
        for opcode in sorted(before | after):
            if after and after[opcode] != before[opcode] and opcode not in ("OpLoad", "OpStore"):
                word, test = ("adds", "-gt") if after[opcode] > before[opcode] else ("removes", "-lt")
                shell = (
                    f'spirv-opt {flags} "$1" -o - >"$scratch" || exit\n'
                    f'[ "$(spirv-dis "$scratch" | grep -cw {opcode})" {test} "$({LIST} | grep -cw {opcode})" ]'
                )
                cleanup = "scratch=$(mktemp) || exit\ntrap 'rm \"$scratch\"' EXIT\n"
                wishes.append(Wish(f"a module on which {flags} {word} an {opcode}", cleanup + shell))
    return wishes


def decorated_uses(shader: Path) -> list[Wish]:
    module = shader.read_bytes()
    decorations = [each.operands[:2] for each in instructions(module) if each.opcode == "OpDecorate"]
    found = {(name, user.opcode) for target, name in decorations for user in code(module) if target in user.operands}
    return [
        Wish(
            f"an {opcode} of something that is decorated {name}, in a module that spirv-cross translates",
            f'spirv-cross-2021 -V "$1" >/dev/null && {LIST} | awk \'\n'
            f'  $1 == "OpDecorate" && $3 == "{name}" {{ decorated[$2] }}\n'
            f"  /{opcode} / {{ for (i = 2; i <= NF; i++) if ($i in decorated) found = 1 }}\n"
            "  END { exit !found }'",
        )
        for name, opcode in sorted(found)
    ]


FAMILIES: dict[str, Callable[[Path], list[Wish]]] = {
    "chain": chains,
    "survivor": survivors,
    "translation": translations,
    "rewrite": rewrites,
    "decoration": decorated_uses,
}


def write_case(shader: Path, wish: Wish, case: Path) -> bool:
    """Says whether the script accepts the shader."""
    case.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(shader, case / "input.spv")
    script = case / "test.sh"
    script.write_text(f"#!/bin/sh\n# Wants {wish.summary}.\nulimit -c 0\n{wish.shell}\n")
    script.chmod(0o755)
    if subprocess.run([script, shader], capture_output=True, check=False).returncode:
        shutil.rmtree(case)
    return case.exists()


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run variants", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    shaders = [shader for shader in sorted(CASES.glob("*/input.spv")) if optimized(shader, "--strip-reflect")]
    for number, shader in enumerate(shaders):
        half = options.out / ("held-out" if number % 2 else "tuning")
        written = 0
        for family in rng.sample(sorted(FAMILIES), len(FAMILIES)):
            wishes = FAMILIES[family](shader) if written < CASES_PER_SHADER else []
            if wishes and write_case(shader, rng.choice(wishes), half / f"{family}-{number:02}"):
                written += 1
    print(f"{len(list(options.out.glob('*/*/test.sh')))} cases are in {options.out}")


if __name__ == "__main__":
    main()
