//! What the tests of the moves share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Rules, Tidying};
use crate::module::Module;
use crate::passes::PASSES;
use crate::passes::cut::{CutStyle, Units};

/// The end of the name of what a move should make of an example.
pub const EXPECTED: &str = "expected.spvasm";

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The files under a folder whose names end in `suffix`, sorted.
pub fn files_under(folder: &Path, suffix: &str) -> Vec<PathBuf> {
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

pub fn run_tool(name: &str, arguments: &[&str], input: &[u8]) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    Command::new(name).args(arguments).arg(file.path()).output().unwrap_or_else(|error| {
        panic!("cannot run {name} ({error}); run the tests with scripts/test, or `apt-get install spirv-tools`")
    })
}

/// The validator's complaint, if it has one.
pub fn complaint(module: &[u8]) -> Option<String> {
    let output = run_tool("spirv-val", &[], module);
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The rest of the comment line that starts with `name`.
pub fn directive<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| Some(line.strip_prefix("; ")?.strip_prefix(name)?.trim()))
}

/// As SPIR-V 1.0, unless the text has a line such as `; Version: 1.4`.
pub fn assemble(text: &str) -> Vec<u8> {
    let environment = format!("spv{}", directive(text, "Version:").unwrap_or("1.0"));
    let output =
        run_tool("spirv-as", &["--target-env", &environment, "--preserve-numeric-ids", "-o", "-"], text.as_bytes());
    assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn analyse(module: &[u8]) -> Analysis {
    Analysis::new(Module::parse(module).unwrap())
}

pub fn example_inputs() -> Vec<PathBuf> {
    let all = files_under(&project_path("tests/moves"), ".spvasm");
    all.into_iter().filter(|path| !path.to_string_lossy().ends_with(EXPECTED)).collect()
}

pub struct CorpusModule {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The real bugs, and the small modules of the examples.
pub static CORPUS: LazyLock<Vec<CorpusModule>> = LazyLock::new(|| {
    let read = |path: PathBuf| CorpusModule { bytes: std::fs::read(&path).unwrap(), path };
    let assembled = |path: PathBuf| CorpusModule { bytes: assemble(&std::fs::read_to_string(&path).unwrap()), path };
    let real = files_under(&project_path("bench/cases"), ".spv").into_iter().map(read);
    real.chain(example_inputs().into_iter().map(assembled)).collect()
});

pub fn any_tidying() -> impl Strategy<Value = Tidying> {
    prop_oneof![Just(Tidying::Thorough), Just(Tidying::Sparing)]
}

pub fn any_style() -> impl Strategy<Value = CutStyle> {
    prop_oneof![Just(CutStyle::Plain), Just(CutStyle::Written), Just(CutStyle::Alive)]
}

/// The items that the indexes point to; none if there are no items.
pub fn chosen<T: Copy>(items: &[T], indexes: &[Index]) -> Vec<T> {
    if items.is_empty() { Vec::new() } else { indexes.iter().map(|index| *index.get(items)).collect() }
}

/// The module cut down to some of its units.
pub fn cut_to(module: &Analysis, rules: &Rules, kept: &[Index], style: CutStyle) -> Module {
    let units = Units::new(module, rules);
    let mut draft = Draft::new(module, rules);
    units.cut(&mut draft, units.closure(module, rules, chosen(&units.order, kept).into_iter(), style), style);
    draft.commit();
    draft.finish(Tidying::Thorough)
}

pub fn all_edits(module: &Analysis) -> Vec<Edit> {
    PASSES.iter().flat_map(|pass| (pass.propose)(module)).collect()
}

pub fn applied(module: &Analysis, rules: &Rules, edits: &[Edit], tidying: Tidying) -> Module {
    let mut draft = Draft::new(module, rules);
    for edit in edits {
        draft.apply(edit);
    }
    draft.finish(tidying)
}
