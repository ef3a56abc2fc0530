"""Usage: random_shader.py SEED [--chaotic] [--alone] [--subgroups] [--images]

Prints a random GLSL compute shader that has no undefined behaviour, whatever its buffers hold.

It reads buffer 0.0, and writes integers to 0.1 and floats to 0.2. Every float variable is a multiple of 1/4 between -8 and 8,
so sums and products are exact in any order, and all drivers must give the same integers. Inexact operations only feed 0.2.
With --chaotic they also steer branches and become integers, so that two correct drivers may disagree.
With --alone the workgroup has one invocation, and else four, or twelve with --subgroups.
With --subgroups, lanes exchange values between the statements of main; with --chaotic, inside branches and loops too.
With --images it also reads a sampled and two storage images, and writes two more.
"""

import random
import sys
from dataclasses import dataclass, field

VARIABLES = {
    "uint": ["u0", "u1", "u2"],
    "int": ["i0", "i1"],
    "float": ["f0", "f1"],
    "uvec4": ["w0"],
    "vec3": ["p0", "p1"],
    "mat3": ["m0"],
}

# In a form, <TYPE> stands for any expression of that type. Expressions have no side effects.
FORMS = {
    "uint": [
        "(<uint> + <uint>)", "(<uint> - <uint>)", "(<uint> * <uint>)", "(<uint> ^ <uint>)", "(<uint> & <uint>)",
        "(<uint> | <uint>)", "(~<uint>)", "(<uint> << (<uint> & 31u))", "(<uint> >> (<uint> & 31u))",
        "(<uint> / (<uint> | 1u))", "(<uint> % (<uint> | 2u))", "min(<uint>, <uint>)", "max(<uint>, <uint>)",
        "(<bool> ? <uint> : <uint>)", "uint(<int>)", "bitfieldReverse(<uint>)", "table[<uint> % 5u]",
        "bitfieldExtract(<uint>, int(<uint> & 15u), int(<uint> % 17u))", "<uvec4>[<uint> & 3u]",
        "bitfieldInsert(<uint>, <uint>, int(<uint> & 15u), int(<uint> % 17u))", "high(<uint>, <uint>)",
        "carried(<uint>, <uint>)", "records[<uint> & 1u].tail[<uint> % 3u]", "scramble(<uint>)",
    ],
    "int": [
        "(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(-<int>)", "(<int> >> (<uint> & 31u))",
        "(<int> / ((<int> & 63) + 1))", "((<int> & 1023) % 7)", "abs(<int> >> 1)", "sign(<int>)", "min(<int>, <int>)",
        "clamp(<int>, -100, 1000)", "int(<uint>)", "int(<float>)", "int(<bool>)", "bitCount(<uint>)", "findLSB(<uint>)",
        "findMSB(<uint>)", "findMSB(<int>)", "bitfieldExtract(<int>, 3, 9)",
    ],
    "bool": [
        "(<uint> < <uint>)", "(<int> >= <int>)", "((<uint> & 4u) == 0u)", "((<uint> & 1u) != 0u)", "(<float> < <float>)",
        "(<float> == <float>)", "(<bool> && <bool>)", "(<bool> || <bool>)", "(!<bool>)",
        "any(lessThan(<vec3>, <vec3>))", "all(notEqual(<uvec4>, <uvec4>))",
    ],
    "float": [
        "tame(<float> + <float>)", "tame(<float> * <float>)", "tame(<float> * <float> - <float>)", "(-<float>)",
        "abs(<float>)", "floor(<float>)", "ceil(<float>)", "trunc(<float>)", "fract(<float>)", "sign(<float>)",
        "min(<float>, <float>)", "step(<float>, <float>)", "tame(fma(<float>, <float>, <float>))",
        "tame(mix(<float>, <float>, 0.25))", "tame(dot(<vec3>, <vec3>))", "<vec3>[<uint> % 3u]", "quarters(<uint>)",
        "float(<int> >> 28)", "(<bool> ? <float> : <float>)",
    ],
    "uvec4": [
        "(<uvec4> + <uvec4>)", "(<uvec4> * <uint>)", "(<uvec4> ^ (<uvec4> >> 3u))", "<uvec4>.wxzy", "max(<uvec4>, <uvec4>)",
        "uvec4(<uint>, <uvec4>.yx, <uint>)",
    ],
    "vec3": [
        "tame(<vec3> - <vec3>)", "tame(<vec3> * <vec3>)", "tame(<vec3> * <float>)", "tame(cross(<vec3>, <vec3>))",
        "tame(<mat3> * <vec3>)", "tame(<vec3> * <mat3>)", "<vec3>.zxy", "vec3(<float>, <vec3>.xz)", "<mat3>[<uint> % 3u]",
        "max(<vec3>, <vec3>)", "mix(<vec3>, <vec3>, lessThan(<vec3>, <vec3>))",
    ],
    "mat3": [
        "tame(<mat3> * <mat3>)", "tame(<mat3> + <mat3>)", "tame(<mat3> * <float>)", "transpose(<mat3>)",
        "tame(outerProduct(<vec3>, <vec3>))", "mat3(<vec3>, <vec3>, <vec3>)",
    ],
    "inexact": [
        "(<float> / (abs(<float>) + 1.25))", "sqrt(abs(<float>) + 0.5)", "inversesqrt(abs(<float>) + 0.5)",
        "sin(<float> * 0.25)", "cos(<float> * 0.25)", "exp(<float> * 0.25)", "exp2(<float> * 0.5)", "log(abs(<float>) + 2.0)",
        "pow(abs(<float>) + 1.5, <float> * 0.125)", "length(<vec3> + 9.0)", "normalize(<vec3> + 9.0).y",
        "smoothstep(-9.0, 9.0, <float>)", "(<float> * 0.1 + <float> * 0.7)", "(<inexact> * 0.3 + <inexact>)",
    ],
}  # fmt: skip

CHAOTIC_STATEMENTS = [
    "if (f0 / 3.0 * 3.0 == f0) u0 += 1u;",
    "if (<inexact> < <inexact>) u1 ^= 5u;",
    "u2 += uint(fract(sin(<float> * 0.25) * 43758.5453) * 255.0);",
    "i0 += int(floor(sqrt(f1 * f1 + 2.0 * abs(f1) + 1.0)));",
    "u0 ^= floatBitsToUint(<inexact>);",
    "u1 ^= floatBitsToUint(<float> * 0.0);",
    "u2 ^= floatBitsToUint(f0 * 0.1 + f1 * 0.7 - f0 * 0.1);",
]

# Each is defined in subgroups of any size, full or not.
SUBGROUP_STATEMENTS = [
    "u0 = subgroupAdd(<uint>);", "u1 = subgroupInclusiveMul(<uint>);", "u2 += subgroupExclusiveXor(<uint>);",
    "i0 = subgroupMin(<int>);", "i1 = subgroupExclusiveMax(<int>);", "w0 = subgroupOr(<uvec4>);", "u1 = subgroupExclusiveAnd(<uint>);",
    "f0 = tame(subgroupAdd(<float>));", "f1 = subgroupMax(<float>);", "p0 = tame(subgroupInclusiveAdd(<vec3>));",
    "w0 = subgroupBallot(<bool>);", "u0 += subgroupBallotExclusiveBitCount(subgroupBallot(<bool>));",
    "u1 += subgroupBallotFindMSB(subgroupBallot(true));", "u2 ^= uint(subgroupInverseBallot(uvec4(0x5au)));",
    "u0 ^= uint(subgroupAll(<bool>)) + 2u * uint(subgroupAny(<bool>));", "u1 += uint(subgroupAllEqual(<uint> & 1u));",
    "p1 = subgroupBroadcastFirst(<vec3>);", "u2 += uint(subgroupElect());", "u0 ^= gl_SubgroupLtMask.x + gl_SubgroupGeMask.x;",
    "history = history * 31u + gl_SubgroupSize + gl_SubgroupInvocationID;",
    "u1 = subgroupShuffle(<uint>, subgroupBallotFindLSB(subgroupBallot(true)));",
    "{ uint other = subgroupShuffleXor(<uint>, 1u); uvec4 all = subgroupBallot(true); if (gl_SubgroupSize > 1u && subgroupBallotBitExtract(all, gl_SubgroupInvocationID ^ 1u)) u2 = other; }",
]  # fmt: skip
SUBGROUP_PRELUDE = "".join(f"#extension GL_KHR_shader_subgroup_{name} : require\n" for name in ["arithmetic", "ballot", "vote", "shuffle"])

# The middle of a texel, unless a coordinate is chaotic.
IMAGE_FORMS = {
    "uint": ["imageLoad(words, ivec2(<uint> & 7u, <uint> & 7u)).x", "uint(textureSize(picture, 0).y)"],
    "float": [
        "tame(texelFetch(picture, ivec2(<uint> & 7u, <uint> & 7u), 0).y)", "tame(textureLod(picture, middle(<uint>), 0.0).z)",
        "tame(textureLodOffset(picture, middle(<uint>), 0.0, ivec2(-2, 1)).x)",
        "tame(textureGather(picture, middle(<uint>) + 0.5 / vec2(textureSize(picture, 0)), 1)[<uint> & 3u])",
    ],
    "vec3": ["tame(imageLoad(layers, ivec3(<uint> & 7u, <uint> & 7u, <uint> & 3u)).xyw)"],
    "inexact": ["textureLod(picture, <vec3>.xy * 0.1, 0.0).x", "textureLod(sky, <vec3> + 0.125, 0.0).y"],
}  # fmt: skip
IMAGE_PRELUDE = """layout(binding = 3) uniform sampler2D picture;
layout(binding = 4) uniform samplerCube sky;
layout(binding = 5, r32ui) readonly uniform uimage2D words;
layout(binding = 6, rgba16f) readonly uniform image2DArray layers;
layout(binding = 7, rgba8) writeonly uniform image2D colours;
layout(binding = 8, rgba16f) uniform image1D halves;
vec2 middle(uint n) { return (vec2(n & 7u, n >> 3 & 7u) + 0.5) / vec2(textureSize(picture, 0)); }
"""
IMAGE_RESULTS = """imageStore(colours, ivec2(id, u0 & 7u), vec4(p0 * 0.125, f0));
imageStore(halves, int(id), imageLoad(halves, int(id)) * 0.3 + vec4(p1, f1));
"""

MOST_INVOCATIONS = 12
INEXACT_RESULTS = 6
INTEGER_RESULTS = [
    "history", "u0", "u1", "u2", "uint(i0)", "uint(i1)", "w0.x ^ w0.y * 3u ^ w0.z * 5u ^ w0.w * 7u",
    "table[0] ^ table[1] * 3u ^ table[2] * 5u ^ table[3] * 7u ^ table[4] * 9u",
    "records[0].head ^ records[1].head * 3u ^ records[id & 1u].tail[id % 3u]", "uint(int(f0 * 4.0))", "uint(int(f1 * 4.0))",
]  # fmt: skip
EXACT_RESULTS = ["f0", "f1", "p0.x", "p0.y", "p0.z", "p1.x", "p1.y", "p1.z", "m0[0].y", "m0[1].z", "m0[2].x"]
FLOAT_RESULTS = len(EXACT_RESULTS) + INEXACT_RESULTS

PRELUDE = f"""layout(binding = 0) readonly buffer Given {{ uint given[16]; }};
layout(binding = 1) buffer Integers {{ uint integers[{MOST_INVOCATIONS * len(INTEGER_RESULTS)}]; }};
layout(binding = 2) buffer Floats {{ float floats[{MOST_INVOCATIONS * FLOAT_RESULTS}]; }};
struct Record {{ uint head; uint tail[3]; }};
uint id, history, table[5];
Record records[2];
uint scramble(uint x) {{ x = (x ^ (x >> 15)) * 0x2c1b3c6du + 0x9e3779b9u; return x ^ (x >> 12); }}
uint high(uint x, uint y) {{ uint upper, lower; umulExtended(x, y, upper, lower); return upper; }}
uint carried(uint x, uint y) {{ uint carry; uint sum = uaddCarry(x, y, carry); return sum ^ carry; }}
void exchange(inout uint x, inout uint y) {{ uint kept = x; x = y; y = kept + 1u; }}
float quarters(uint x) {{ return float(x & 31u) * 0.25 - 4.0; }}
float tame(float x) {{ return clamp(floor(x * 4.0) * 0.25, -8.0, 8.0); }}
vec3 tame(vec3 x) {{ return clamp(floor(x * 4.0) * 0.25, -8.0, 8.0); }}
mat3 tame(mat3 x) {{ return mat3(tame(x[0]), tame(x[1]), tame(x[2])); }}
uint draw(uint n) {{ return scramble(given[(n + id) & 15u] + n); }}
vec3 point(uint n) {{ uint x = draw(n); return vec3(quarters(x), quarters(x >> 5), quarters(x >> 10)); }}
"""

START = """id = gl_LocalInvocationIndex; history = 0u;
table = uint[5](draw(0u), 2u, id, draw(1u), 9u);
records[0] = Record(draw(2u), uint[3](1u, id, draw(3u))); records[1] = records[0];
u0 = draw(4u); u1 = draw(5u) & 255u; u2 = id; i0 = int(draw(6u)); i1 = int(draw(7u)) >> 24;
f0 = quarters(draw(8u)); f1 = quarters(draw(9u)); w0 = uvec4(id, draw(10u), 3u, draw(11u));
p0 = point(12u); p1 = point(13u); m0 = mat3(point(14u), point(15u), point(16u));
"""


@dataclass
class Generator:
    dice: random.Random
    chaotic: bool
    subgroups: bool
    images: bool
    counters: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)

    def leaf(self, kind: str) -> str:
        if kind == "bool":
            return self.fill(self.dice.choice(FORMS["bool"][:5]), 0)
        if kind == "inexact":
            return self.fill(self.dice.choice(FORMS["inexact"][:-1]), 0)
        choices = VARIABLES[kind] * 2
        if kind == "uint":
            choices.append(f"{self.dice.choice([0, 1, 7, 31, 255, 2**31, 2**32 - 1, self.dice.getrandbits(32)])}u")
        elif kind == "int":
            choices += [f"({self.dice.randint(-9, 9)})", *self.counters]
        elif kind == "float":
            choices.append(f"({self.dice.randint(-16, 16) / 4})")
        return self.dice.choice(choices)

    def expression(self, kind: str, depth: int) -> str:
        if depth <= 0:
            return self.leaf(kind)
        forms = FORMS[kind] + IMAGE_FORMS.get(kind, []) * self.images
        return self.fill(self.dice.choice(forms), depth - self.dice.choice([1, 1, 2]))

    def fill(self, form: str, depth: int) -> str:
        for kind in FORMS:
            first, *rest = form.split(f"<{kind}>")
            form = first + "".join(self.expression(kind, depth) + text for text in rest)
        return form

    def subgroup_statements(self) -> str:
        return "".join(self.fill(self.dice.choice(SUBGROUP_STATEMENTS), 1) + "\n" for _ in range(3 * self.subgroups))

    def simple(self) -> str:
        if self.chaotic and self.subgroups and self.dice.random() < 0.1:
            return self.subgroup_statements()
        if self.chaotic and self.dice.random() < 0.3:
            return self.fill(self.dice.choice(CHAOTIC_STATEMENTS), 1)
        assignments = [f"{name} = <{kind}>;" for kind, names in VARIABLES.items() for name in names]
        others = [
            "history = history * 31u + <uint>;", "history = history * 31u + uint(<int>);", "table[u2 % 5u] += <uint>;",
            "records[u0 & 1u].tail[u1 % 3u] ^= <uint>;", "records[u1 & 1u] = records[u2 & 1u];", "p0[u0 % 3u] = <float>;",
            "m0[u1 % 3u] = <vec3>;", "w0.zx = <uvec4>.xy;", "exchange(u0, table[u1 % 5u]);",
        ]  # fmt: skip
        return self.fill(self.dice.choice(assignments + others), 2)

    def loop(self, depth: int) -> str:
        counter = f"n{len(self.counters)}"
        bound = self.dice.choice([str(self.dice.randint(1, 5)), "int(id) + 1", f"int(draw({self.dice.randrange(16)}u) & 3u)"])
        self.counters.append(counter)
        body = self.block(depth - 1)
        self.counters.pop()
        return self.dice.choice([
            f"for (int {counter} = 0; {counter} < {bound}; {counter} += {self.dice.randint(1, 2)}) {{\n{body}}}",
            f"for (int {counter} = {bound}; {counter} >= 0; {counter}--) {{\n{body}}}",
            f"{{ int {counter} = 0; do {{\n{body}}} while (++{counter} < {bound}); }}",
        ])  # fmt: skip

    def switch(self, depth: int) -> str:
        labels = [f"case {value}u:" for value in self.dice.sample(range(4), 2)] + ["default:"]
        cases = "".join(f"{label}\n{self.block(depth - 1)}{self.dice.choice(['break;', 'break;', ''])}\n" for label in labels)
        return f"switch ({self.expression('uint', 1)} & 3u) {{\n{cases}}}"

    def statement(self, depth: int) -> str:
        roll = self.dice.randrange(0 if depth > 0 else 6, 14)
        if roll < 2:
            return f"if ({self.expression('bool', 2)}) {{\n{self.block(depth - 1)}}} else {{\n{self.block(depth - 1)}}}"
        if roll < 5:
            return self.loop(depth)
        if roll == 5:
            return self.switch(depth)
        if roll == 6 and self.counters:
            return f"if ({self.expression('bool', 1)}) {self.dice.choice(['break', 'continue', 'return'])};"
        if roll == 7 and self.functions:
            return f"{self.dice.choice(self.functions)}();"
        return self.simple()

    def block(self, depth: int, length: int = 0) -> str:
        return "".join(self.statement(depth) + "\n" for _ in range(length or self.dice.randint(1, 2)))

    def program(self, invocations: int) -> str:
        text = f"#version 450\n{SUBGROUP_PRELUDE * self.subgroups}layout(local_size_x = {invocations}) in;\n{PRELUDE}"
        text += IMAGE_PRELUDE * self.images
        text += "".join(f"{kind} {', '.join(names)};\n" for kind, names in VARIABLES.items())
        for name, depth, length in [("inner", 1, 2), ("outer", 2, 7)]:
            text += f"void {name}() {{\n{self.block(depth, length)}}}\n"
            self.functions.append(name)
        text += f"void main() {{\n{START}{self.subgroup_statements()}"
        # Lanes that return from different places meet again only at the end of a construct.
        for name in self.functions:
            text += f"if (given[0] != 77u) {name}();\n{self.subgroup_statements()}"
        text += IMAGE_RESULTS * self.images
        for index, value in enumerate(INTEGER_RESULTS):
            text += f"integers[id * {len(INTEGER_RESULTS)}u + {index}u] = {value};\n"
        inexact = [self.expression("inexact", 1) for _ in range(INEXACT_RESULTS)]
        for index, value in enumerate(EXACT_RESULTS + inexact):
            text += f"floats[id * {FLOAT_RESULTS}u + {index}u] = {value};\n"
        return text + "}\n"


if __name__ == "__main__":
    chaotic, alone, subgroups, images = (f"--{flag}" in sys.argv for flag in ["chaotic", "alone", "subgroups", "images"])
    generator = Generator(random.Random(int(sys.argv[1])), chaotic, subgroups, images)
    print(generator.program(1 if alone else MOST_INVOCATIONS if subgroups else 4), end="")
