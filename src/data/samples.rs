//! Modules for the tests of whatever runs one.

use std::io::Write;
use std::process::{Command, Stdio};

/// Compiles GLSL, which needs no `#version`, for a stage such as `comp` or `frag`.
pub fn compile(stage: &str, source: &str) -> Vec<u8> {
    let mut compiler = Command::new("glslangValidator")
        .args(["-V", "--quiet", "--stdin", "-S", stage, "-o", "/dev/stdout"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("glslangValidator; run scripts/test, or `apt-get install glslang-tools`");
    write!(compiler.stdin.take().unwrap(), "#version 460\n{source}").unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    output.stdout
}
