//! From a result back to the source, and a report that can be acted on.

mod lines;
mod refusals;
mod report;
mod tutorial;
mod variables;

use crate::common::{Outcome, Workspace, succeed, tool};

const MAIN: &str = r#"#version 450
#extension GL_GOOGLE_include_directive : require
layout(binding = 0) buffer Cells { int cells[]; };
#include "lib/bits.h"
void main() {
  int a = cells[0] + 3;
  cells[2] = a * cells[1];
  cells[0] = mirrored(a) - cells[3];
}
"#;
const HEADER: &str = "// Helpers.\nint mirrored(int bits) {\n  return bitfieldReverse(bits);\n}\n";
/// How the line of the `OpBitReverse` is named.
const REVERSAL: &str = "bits.h:3  return bitfieldReverse(bits);";

/// `in.spv` reverses bits in a function of an included file, and `check.sh` wants that.
fn mirror(flags: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("lib/bits.h", HEADER);
    compile(&workspace, "mirror.comp", MAIN, &format!("{flags} -o in.spv"));
    workspace.script("check.sh", r#"spirv-dis "$1" | grep -q OpBitReverse"#);
    workspace
}

fn compile(workspace: &Workspace, name: &str, source: &str, flags: &str) {
    workspace.write(name, source);
    succeed(tool("glslangValidator").current_dir(workspace.folder()).args(["-V", name]).args(flags.split_whitespace()));
}

/// The lines that the summary names, in its order.
fn named(outcome: &Outcome) -> Vec<&str> {
    let after = outcome.stderr.lines().skip_while(|line| !line.ends_with("came from:")).skip(1);
    after.map_while(|line| line.strip_prefix("    ")).collect()
}
