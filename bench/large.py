"""Writes a case folder of about a given size: input.spv, test.sh and a model-made floor.spv.

The module is a generated fragment shader in which every statement reaches the output. One statement, the needle,
reverses bits, counts them and converts the count; others have two of those three steps. The same size, shape, seed
and glslang give the same bytes.
"""

import argparse
import random
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CALLS_PER_FUNCTION = 4
STATEMENTS_PER_FUNCTION = 12
NESTING_DEPTH = 64
SAMPLE_STATEMENTS = 512

PRELUDE = """#version 450
layout(location = 0) in vec4 colour;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Settings { mat4 transform; vec4 tint; int limit; };
layout(binding = 2) readonly buffer Table { vec4 table[]; };
"""

# Each statement reads what it writes, so none makes an earlier one dead.
NEEDLE = "a.x += float(bitCount(bitfieldReverse(i)));"
STATEMENTS = [
    "{v} = {v} * {real} + {w};",
    "{v} = mix({v}, {w}.wzyx, {real});",
    "{v} = clamp({v} - {w}, vec4(-{real}), tint);",
    "{v} += sin({w}) * dot({v}, {w});",
    "{v} = transform * {v};",
    "{v} *= textureLod(image, {w}.xy, {real});",
    "{v} += table[{m} & {whole}];",
    "{v}.y += float(bitCount({m}));",
    "{m} = ({m} << 3) ^ ({n} + {whole});",
    "{m} += int({v}.z) % {whole};",
    "{m} -= bitCount(bitfieldReverse({n}));",
    "if ({v}.x > {real}) {v} -= {w}; else {m} += {whole};",
    "for (int k = 0; k < limit; k++) {v} += {w} * float(k);",
]
CONSTRUCTS = [
    ("if ({v}.w < {real}) {{", "}}"),
    ("if ({m} > {whole}) {{", "}} else {{ {n} += {whole}; }}"),
    ("for (int k = 0; k < limit; k++) {{", "if ({m} == {whole}) break; }}"),
    ("switch ({m} & 3) {{ case 0: {n}++; break; default: {{", "}} }}"),
]

TEST = """#!/bin/sh
# Wants a bit reversal whose bits are counted, and the count converted to a float.
for module; do :; done
spirv-dis --raw-id --no-indent "$module" | grep -E ' = Op(BitReverse|BitCount|ConvertSToF) ' | awk '
  $3 == "OpBitReverse" { reversed[$1] }
  $3 == "OpBitCount" && $5 in reversed { counted[$1] }
  $3 == "OpConvertSToF" && $5 in counted { found = 1 }
  END { exit !found }'
"""

FLOOR_HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main ""
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
"""

FLOOR = FLOOR_HEAD + """\
%float = OpTypeFloat 32
%any = OpUndef %int
%main = OpFunction %void None %signature
%entry = OpLabel
%reversed = OpBitReverse %int %any
%counted = OpBitCount %int %reversed
%converted = OpConvertSToF %float %counted
OpReturn
OpFunctionEnd
"""

Body = list[str]


def fill(template: str, rng: random.Random) -> str:
    v, w = rng.sample("abc", 2)
    m, n = rng.sample("ij", 2)
    return template.format(v=v, w=w, m=m, n=n, real=rng.randrange(1, 512) / 64, whole=rng.randrange(2, 256))


def statements(count: int, rng: random.Random) -> Body:
    return [fill(rng.choice(STATEMENTS), rng) for _ in range(count)]


def with_needle(bodies: list[Body], rng: random.Random) -> list[Body]:
    body = rng.choice(bodies)
    body.insert(rng.randrange(len(body)), NEEDLE)
    return bodies


def calls(count: int, rng: random.Random) -> list[Body]:
    """Many small functions."""
    functions = max(1, round(count / STATEMENTS_PER_FUNCTION))
    return with_needle([statements(STATEMENTS_PER_FUNCTION, rng) for _ in range(functions)], rng)


def flat(count: int, rng: random.Random) -> list[Body]:
    """One huge function."""
    return with_needle([statements(count, rng)], rng)


def nested(count: int, rng: random.Random) -> list[Body]:
    """Functions that are each one deep nest of constructs, with the needle at the bottom of one."""
    functions = -(-count // NESTING_DEPTH)
    chosen = rng.randrange(functions)
    bodies = []
    for number in range(functions):
        body = [NEEDLE] if number == chosen else []
        for statement in statements(count // functions, rng):
            opening, closing = rng.choice(CONSTRUCTS)
            body = [fill(opening, rng), statement, *body, fill(closing, rng)]
        bodies.append(body)
    return bodies


SHAPES: dict[str, Callable[[int, random.Random], list[Body]]] = {"calls": calls, "flat": flat, "nested": nested}


def shader(bodies: list[Body]) -> str:
    """The functions form a tree below main, so each is called once."""
    lines = [PRELUDE]
    for number, body in reversed(list(enumerate(bodies))):
        callees = range(len(bodies))[number * CALLS_PER_FUNCTION + 1 :][:CALLS_PER_FUNCTION]
        lines += [
            f"vec4 f{number}(vec4 a, int i) {{",
            "vec4 b = a.yzwx, c = colour; int j = index;",
            *(f"b += f{callee}(b, i);" for callee in callees),
            *body,
            "return a + b + c + float(i + j); }",
        ]
    return "\n".join([*lines, "void main() { result = f0(colour, index); }\n"])


def run_tool(command: list[str | Path], source: str) -> None:
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def size_in_bytes(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([km]?)", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("expected a size such as 100k, 1m or 10m")
    return int(match[1]) * {"": 1, "k": 1000, "m": 1000_000}[match[2]]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bench/run large", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("size", type=size_in_bytes, help="bytes of SPIR-V, such as 100k, 1m or 10m")
    parser.add_argument("out", type=Path, help="the case folder to write")
    parser.add_argument("--shape", choices=SHAPES, default="calls", help="many functions, a huge one, or deep nests")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--debug-records", action="store_true", help="with the source and its lines, as by -gVS")
    options = parser.parse_args()
    out: Path = options.out
    out.mkdir(parents=True, exist_ok=True)

    def compile_shader(count: int) -> int:
        source = shader(SHAPES[options.shape](count, random.Random(options.seed)))
        flags = ["-gVS"] if options.debug_records else []
        run_tool(["glslang", "-V", *flags, "--stdin", "-S", "frag", "-o", out / "input.spv"], source)
        return (out / "input.spv").stat().st_size

    bytes_per_statement = compile_shader(SAMPLE_STATEMENTS) / SAMPLE_STATEMENTS
    size = compile_shader(max(1, round(options.size / bytes_per_statement)))
    run_tool(["spirv-as", "--target-env", "spv1.0", "-o", out / "floor.spv", "-"], FLOOR)
    (out / "test.sh").write_text(TEST)
    (out / "test.sh").chmod(0o755)
    print(f"{out / 'input.spv'}: {size} bytes")


if __name__ == "__main__":
    main()
