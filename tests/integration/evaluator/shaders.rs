//! Small compute shaders, and what `--run` makes of them.

use serde_json::Value;

use crate::common::shaders::bytes;
use crate::common::{Outcome, project_file};
use crate::drivers::rig::Rig;

/// Compiles `in.comp.spv`, which has the buffer 0.0 as `uint v[]`, and its invocation's number as `id`.
pub fn compute(invocations: u32, source: &str) -> Rig {
    let rig = Rig::new();
    // An extension has to come before any declaration.
    let (extensions, code): (Vec<&str>, Vec<&str>) = source.lines().partition(|line| line.starts_with("#extension"));
    let (extensions, code) = (extensions.join("\n"), code.join("\n"));
    let head = "layout(binding = 0) buffer Words { uint v[]; };\n#define id gl_LocalInvocationIndex";
    rig.compile("in.comp", &format!("{extensions}\nlayout(local_size_x = {invocations}) in;\n{head}\n{code}"));
    rig
}

/// Compiles GLSL that has its own `#version` to `NAME.spv`.
pub fn compile_whole(rig: &Rig, name: &str, source: &str) {
    rig.compile(name, source.split_once('\n').unwrap().1);
}

/// One of the shaders beside this file, as `NAME.spv`.
pub fn sample(name: &str) -> Rig {
    let rig = Rig::new();
    compile_whole(
        &rig,
        name,
        &std::fs::read_to_string(project_file("tests/integration/evaluator").join(name)).unwrap(),
    );
    rig
}

/// Evaluates `in.comp.spv` with these words as its buffer.
pub fn run_on(rig: &Rig, words: &[u32]) -> Outcome {
    rig.write("data.bin", bytes(words));
    rig.shrink("--run in.comp.spv --buffer 0.0=data.bin")
}

#[track_caller]
pub fn printed(outcome: Outcome) -> Value {
    serde_json::from_str(&outcome.exits(0).stdout).unwrap()
}

#[track_caller]
pub fn buffer_after(rig: &Rig, words: &[u32]) -> Value {
    printed(run_on(rig, words))["buffers"]["0.0"].take()
}
