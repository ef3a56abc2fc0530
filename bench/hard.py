"""Writes a case folder whose search is hard: input.spv, test.sh, its oracle and floor.spv.

  scattered K   the failure needs K instructions, each known by its constant, strewn over many functions
  live K        it needs K integer results that are live at once; the input has half as many again
  nested K      it needs K selections inside each other, each on a comparison of a value that it loads;
                the input has a quarter more, and other work at every level
  layout [K]    it needs the needle of large.py, and survives only one change of the ids in K (default 8)

The filler is that of large.py, and the floor is built, not searched for. The same arguments, glslang and spirv-opt
give the same bytes. Needs cc.
"""

import argparse
import itertools
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from large import FLOOR as NEEDLE_FLOOR
from large import FLOOR_HEAD, Body, calls, flat, run_tool, shader, size_in_bytes, statements

FIRST_TAG = 7_000_000
FIRST_FREE_ID = 100
SAMPLE_STATEMENTS = 256
LEAST_K = 4
TO_SSA_FORM = ["--ssa-rewrite", "--eliminate-dead-code-aggressive"]

ORACLE = r"""
#include <stdio.h>
#include <stdlib.h>

enum {
  CONSTANT = 43, FUNCTION = 54, VARIABLE = 59, LOAD = 61, CONVERT_S_TO_F = 111, I_ADD = 128, I_SUB = 130, I_MUL = 132,
  I_NOT_EQUAL = 171, XOR = 198, BIT_REVERSE = 204, BIT_COUNT = 205, LOOP_MERGE = 246, SELECTION_MERGE = 247,
  LABEL = 248, BRANCH = 249, BRANCH_CONDITIONAL = 250, SWITCH = 251, MAX_ID = 1 << 22, MAX_WORDS = 1 << 23
};

static unsigned words[MAX_WORDS], length, first[MAX_ID], second[MAX_ID];

/* Each whole instruction: w are its words, n their number. ID keeps an index within its table. */
#define EACH \
  for (unsigned at = 5, *w, n, op; \
       at < length && (w = words + at, n = *w >> 16, op = *w & 0xffff, n && at + n <= length); at += n)
#define ID(i) (w[i] % MAX_ID)

int scattered(void) {
  unsigned *tag = first, *seen = second, found = 0;
  EACH {
    if (op == CONSTANT && n == 4 && w[3] - FIRST_TAG < K) tag[ID(2)] = w[3] - FIRST_TAG + 1;
    if (op == XOR && tag[ID(4)] && !seen[tag[ID(4)]]++) found++;
  }
  return found == K;
}

static int is_arithmetic(unsigned op) { return op == I_ADD || op == I_SUB || op == I_MUL || op == XOR; }

/* A result of integer arithmetic is live until the last such instruction that reads it. */
int live(void) {
  unsigned *last_use = first, *is_live = second, count = 0;
  EACH if (is_arithmetic(op)) last_use[ID(3)] = last_use[ID(4)] = at;
  EACH if (is_arithmetic(op)) {
    for (int i = 3; i <= 4; i++)
      if (last_use[ID(i)] == at && is_live[ID(i)]) is_live[ID(i)] = 0, count--;
    if (last_use[ID(2)] > at) is_live[ID(2)] = 1, count++;
    if (count >= K) return 1;
  }
  return 0;
}

static void reach(unsigned *block, unsigned depth) { if (!*block) *block = depth; }

/* The depth of a block counts from 1, and is 0 where no branch leads. */
int nested(void) {
  unsigned *depth = first, *home = second, block = 0, is_header = 0, is_entry = 0;
  EACH {
    if (op == FUNCTION) is_entry = 1;
    if (op == LABEL) block = ID(1), reach(depth + block, is_entry), is_entry = is_header = 0;
    if (op == LOAD) home[ID(2)] = block;
    if (op == I_NOT_EQUAL && home[ID(3)] == block) home[ID(2)] = block + MAX_ID;
    if (op == SELECTION_MERGE) is_header = 1;
    if (op == SELECTION_MERGE || op == LOOP_MERGE || op == BRANCH) reach(depth + ID(1), depth[block]);
    if (op == SWITCH)
      for (unsigned i = 2; i < n; i += 2) reach(depth + ID(i), depth[block]);
    if (op == BRANCH_CONDITIONAL && depth[block]) {
      unsigned inner = depth[block] + (is_header && home[ID(1)] == block + MAX_ID);
      if (inner > K) return 1;
      reach(depth + ID(2), inner), reach(depth + ID(3), inner);
    }
  }
  return 0;
}

/* The hash stands for the order of a hash table or of an allocator. */
int layout(unsigned residue) {
  unsigned *reversed = first, *counted = second, hash = 0, found = 0;
  EACH {
    if (op == BIT_REVERSE) reversed[ID(2)] = 1;
    if (op == BIT_COUNT) counted[ID(2)] = reversed[ID(3)];
    if (op == CONVERT_S_TO_F) found |= counted[ID(3)];
    if (op == LOAD || op == VARIABLE || op == BIT_REVERSE || op == LABEL)
      hash = hash * 2654435761u + w[op == LABEL ? 1 : 2];
  }
  hash ^= hash >> 15, hash *= 2246822519u, hash ^= hash >> 13;
  return found && hash % K == residue;
}

int main(int argc, char **argv) {
  FILE *module = fopen(argv[argc - 1], "rb");
  if (!module) return 2;
  length = fread(words, sizeof *words, MAX_WORDS - 8, module);
  return !(VERDICT);
}
"""

TEST = """#!/bin/sh
# Wants {wish}.
exec "$(dirname "$0")/oracle" {arguments}"$@"
"""

FLOOR = FLOOR_HEAD + """\
{declarations}
%main = OpFunction %void None %signature
%entry = OpLabel
{code}
OpReturn
OpFunctionEnd
"""


def floor(declarations: Iterable[str], code: Iterable[str]) -> str:
    return FLOOR.format(declarations="\n".join(declarations), code="\n".join(code))


def interleaved(wanted: Body, filler: Body, rng: random.Random) -> Body:
    """Both keep their order."""
    sources = [iter(wanted)] * len(wanted) + [iter(filler)] * len(filler)
    rng.shuffle(sources)
    return [next(source) for source in sources]


def scattered(k: int, count: int, rng: random.Random) -> list[Body]:
    bodies = calls(count, rng)
    for tag in range(FIRST_TAG, FIRST_TAG + k):
        body = rng.choice(bodies)
        body.insert(rng.randrange(len(body) + 1), f"{rng.choice('ij')} ^= {tag};")
    return bodies


def scattered_floor(k: int) -> str:
    return floor(
        (f"%tag{n} = OpConstant %int {FIRST_TAG + n}" for n in range(k)),
        (f"%use{n} = OpBitwiseXor %int %tag{n} %tag{n}" for n in range(k)),
    )


def live(k: int, count: int, rng: random.Random) -> list[Body]:
    values = range(k + k // 2)
    definitions = [f"int v{n} = {rng.choice('ij')} * {rng.randrange(2, 256)};" for n in values]
    uses = [f"{rng.choice('ij')} {rng.choice('+-^')}= v{n};" for n in rng.sample(values, len(values))]
    return [interleaved(definitions + uses, statements(count, rng), rng)]


def live_floor(k: int) -> str:
    """One instruction keeps at most two values live."""
    definitions = [f"%v{n} = OpIAdd %int %any %any" for n in range(k)]
    uses = [f"%use{n} = OpIAdd %int %v{n} %v{min(n + 1, k - 1)}" for n in range(0, k, 2)]
    return floor(["%any = OpUndef %int"], definitions + uses)


def nested(k: int, count: int, rng: random.Random) -> list[Body]:
    levels = k + k // 4
    body = []
    for level in range(levels):
        body += [f"if (j != {level}) {{", "j = j * 3 + i;", *statements(max(1, count // levels), rng)]
    return [body + ["}"] * levels]


def nested_floor(k: int) -> str:
    """Every merge block returns, and the innermost selection has no arm."""
    code = ["%variable = OpVariable %pointer Function"]
    for n in range(k):
        is_innermost = n == k - 1
        code += [
            f"%loaded{n} = OpLoad %int %variable",
            f"%condition{n} = OpINotEqual %bool %loaded{n} %loaded{n}",
            f"OpSelectionMerge %merge{n} None",
            f"OpBranchConditional %condition{n} %{'merge' if is_innermost else 'arm'}{n} %merge{n}",
            f"%{'merge' if is_innermost else 'arm'}{n} = OpLabel",
        ]
    for n in reversed(range(k - 1)):
        code += ["OpReturn", f"%merge{n} = OpLabel"]
    return floor(["%bool = OpTypeBool", "%pointer = OpTypePointer Function %int"], code)


@dataclass(frozen=True)
class Kind:
    wish: str
    size: int
    bodies: Callable[[int, int, random.Random], list[Body]]
    floor: Callable[[int], str]
    in_ssa_form: bool = False
    depends_on_ids: bool = False


KINDS = {
    "scattered": Kind("an exclusive or with each of {k} constants", 100_000, scattered, scattered_floor),
    "live": Kind("{k} results of integer arithmetic that are live at once", 30_000, live, live_floor, in_ssa_form=True),
    "nested": Kind("{k} nested selections, each on a value that it loads and compares", 0, nested, nested_floor),
    "layout": Kind(
        "a counted and converted bit reversal, and ids whose hash is that of the input, modulo {k}",
        12_000,
        lambda _, count, rng: flat(count, rng),
        lambda _: NEEDLE_FLOOR,
        depends_on_ids=True,
    ),
}


def write_input(kind: Kind, k: int, size: int, seed: int, module: Path) -> int:
    def compile_shader(count: int) -> int:
        source = shader(kind.bodies(k, count, random.Random(seed)))
        run_tool(["glslang", "-V", "--stdin", "-S", "frag", "-o", module], source)
        if kind.in_ssa_form:
            run_tool(["spirv-opt", *TO_SSA_FORM, module, "-o", module], "")
        return module.stat().st_size

    least = compile_shader(1)
    if size <= least:
        return least
    sample = max(SAMPLE_STATEMENTS, 4 * k)
    bytes_per_statement = (compile_shader(sample) - least) / sample
    return compile_shader(max(1, round((size - least) / bytes_per_statement)))


def accepts(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def write_test(name: str, k: int, out: Path) -> None:
    kind = KINDS[name]
    verdict = f"{name}(atoi(argv[1]))" if kind.depends_on_ids else f"{name}()"
    defines = [f"-DK={k}", f"-DFIRST_TAG={FIRST_TAG}", f"-DVERDICT={verdict}"]
    run_tool(["cc", "-O", *defines, "-x", "c", "-", "-o", out / "oracle"], ORACLE)
    arguments = ""
    if kind.depends_on_ids:
        residue = next(n for n in range(k) if accepts(out / "oracle", str(n), out / "input.spv"))
        arguments = f"{residue} "
    (out / "test.sh").write_text(TEST.format(wish=kind.wish.format(k=k), arguments=arguments))
    (out / "test.sh").chmod(0o755)


def write_floor(kind: Kind, k: int, out: Path) -> None:
    """Where the ids matter, the first block gets one number after another until the test holds."""
    assemble: list[str | Path] = ["spirv-as", "--preserve-numeric-ids", "--target-env", "spv1.0"]
    for number in itertools.count(FIRST_FREE_ID):
        run_tool([*assemble, "-o", out / "floor.spv", "-"], kind.floor(k).replace("%entry", f"%{number}"))
        if not kind.depends_on_ids or accepts(out / "test.sh", out / "floor.spv"):
            return


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bench/run hard", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("k", type=int, nargs="?", default=8, metavar="K")
    parser.add_argument("out", type=Path, help="the case folder to write")
    parser.add_argument("--size", type=size_in_bytes, help="bytes of SPIR-V [scattered: 100k, live: 30k, layout: 12k]")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.k < LEAST_K:
        parser.error(f"K must be at least {LEAST_K}")
    kind = KINDS[options.kind]
    out: Path = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)

    size = write_input(kind, options.k, options.size or kind.size, options.seed, out / "input.spv")
    write_test(options.kind, options.k, out)
    write_floor(kind, options.k, out)
    for module in (out / "input.spv", out / "floor.spv"):
        if not (accepts("spirv-val", module) and accepts(out / "test.sh", module)):
            sys.exit(f"{module} is invalid or not interesting")
    print(f"{out / 'input.spv'}: {size} bytes")


if __name__ == "__main__":
    main()
