#!/usr/bin/env python3
"""Compares the cost of `spirv-shrink --run --vulkan` with the least that the driver needs, which driver-run.c does.

It needs cc, glslangValidator and Vulkan's headers. Pick one software driver with VK_ICD_FILENAMES.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

SHADER = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Words { uint words[]; };
void main() { words[gl_LocalInvocationIndex] = words[gl_LocalInvocationIndex] * 3u + 7u; }
"""


def processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Contender:
    command: list[str | Path]
    wall: list[float] = field(default_factory=list)
    processor: list[float] = field(default_factory=list)

    def run(self) -> str:
        wall, processor = time.perf_counter(), processor_seconds_of_children()
        variables = {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"}
        printed = subprocess.run(self.command, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout
        self.wall.append(time.perf_counter() - wall)
        self.processor.append(processor_seconds_of_children() - processor)
        return printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a release build of spirv-shrink")
    parser.add_argument("--runs", type=int, default=101, help="of each, in turns")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        module, harness = Path(folder, "shader.spv"), Path(folder, "driver-run")
        compile_shader: list[str | Path] = ["glslangValidator", "-V", "--quiet", "--stdin", "-S", "comp", "-o", module]
        subprocess.run(compile_shader, input=SHADER, text=True, check=True)
        subprocess.run(["cc", "-O2", "-o", harness, Path(__file__).with_suffix(".c"), "-lvulkan"], check=True)
        least = Contender([harness, module])
        ours = Contender([options.program, "--run", module, "--vulkan", "--seed", "0"])
        for _ in range(options.runs):
            run = json.loads(ours.run())
            if not int(least.run()) == run["buffers"]["0.0"][0] == 7:
                raise SystemExit("the shader did not give its result")
    print(run["device"])
    for clock, times, floors in [("wall", ours.wall, least.wall), ("processor", ours.processor, least.processor)]:
        spent, floor = statistics.median(times), statistics.median(floors)
        print(f"{clock} time: {spent * 1000:.1f} ms, the least is {floor * 1000:.1f} ms, so {spent / floor:.2f} times")


if __name__ == "__main__":
    main()
