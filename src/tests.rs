//! What the unit tests of several modules share.

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngSeed, contextualize_config};

/// Draws the same cases every time, and writes no file. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override it.
pub fn seeded(cases: u32) -> Config {
    contextualize_config(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

/// Compiles GLSL, which needs no `#version`, for a stage such as `comp` or `frag`.
pub fn compile(stage: &str, source: &str) -> Vec<u8> {
    let module =
        std::env::temp_dir().join(format!("shrink-test-{}-{:?}.spv", std::process::id(), std::thread::current().id()));
    let mut compiler = Command::new("glslangValidator")
        .args(["-V", "--quiet", "--stdin", "-S", stage, "-o"])
        .arg(&module)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("glslangValidator; run scripts/test, or `apt-get install glslang-tools`");
    write!(compiler.stdin.take().unwrap(), "#version 460\n{source}").unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let bytes = std::fs::read(&module).unwrap();
    std::fs::remove_file(module).unwrap();
    bytes
}
