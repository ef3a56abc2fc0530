//! Tests of the moves and of the repair step behind them.

mod examples;
mod fuzz;
mod subsets;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::PASSES;
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Rules, Tidying};
use crate::module::Module;

fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The files under a folder whose names end in `suffix`, sorted.
fn files_under(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_under(&path, suffix));
        } else if path.to_string_lossy().ends_with(suffix) {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn run_tool(name: &str, arguments: &[&str], input: &[u8]) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    Command::new(name).args(arguments).arg(file.path()).output().unwrap_or_else(|error| {
        panic!("cannot run {name} ({error}); run the tests with scripts/test, or `apt-get install spirv-tools`")
    })
}

/// The validator's complaint, if it has one.
fn complaint(module: &[u8]) -> Option<String> {
    let output = run_tool("spirv-val", &[], module);
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn assemble(text: &str) -> Vec<u8> {
    let output =
        run_tool("spirv-as", &["--target-env", "spv1.0", "--preserve-numeric-ids", "-o", "-"], text.as_bytes());
    assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn analyse(module: &[u8]) -> Analysis {
    Analysis::new(Module::parse(module).unwrap())
}

/// The real bugs, and the small modules of the examples.
fn corpus() -> Vec<(PathBuf, Vec<u8>)> {
    let real =
        files_under(&project_path("bench"), ".spv").into_iter().map(|path| (std::fs::read(&path).unwrap(), path));
    let small = examples::inputs().into_iter().map(|path| (assemble(&std::fs::read_to_string(&path).unwrap()), path));
    real.chain(small).map(|(module, path)| (path, module)).collect()
}

fn all_edits(module: &Analysis) -> Vec<Edit> {
    PASSES.iter().flat_map(|pass| (pass.propose)(module)).collect()
}

fn applied(module: &Analysis, rules: &Rules, edits: &[Edit], tidying: Tidying) -> Module {
    let mut draft = Draft::new(module, rules);
    for edit in edits {
        draft.apply(edit);
    }
    draft.finish(tidying)
}
