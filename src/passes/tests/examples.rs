//! Each `tests/moves/PASS/MOVE.spvasm` is given to the move of that name, and must become the file beside it.
//!
//! The first edit of the move that changes anything is taken, or with a line `; edit N` the Nth.
//! `SPIRV_SHRINK_BLESS=1` writes the expected files anew.

use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

use super::*;
use crate::passes::{Pass, Stage};

const EXPECTED: &str = "expected.spvasm";

pub fn inputs() -> Vec<PathBuf> {
    let all = files_under(&project_path("tests/moves"), ".spvasm");
    all.into_iter().filter(|path| !path.to_string_lossy().ends_with(EXPECTED)).collect()
}

fn name_of(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The result as assembly, with the input's names for the ids that it had.
fn result_of(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let id = Regex::new(r"%(\w+)").unwrap();
    let mut names: Vec<String> = Vec::new();
    let numbered = id.replace_all(&text, |found: &Captures| {
        if !names.iter().any(|name| *name == found[1]) {
            names.push(found[1].to_owned());
        }
        format!("%{}", 100 + names.iter().position(|name| *name == found[1]).unwrap())
    });
    let input = assemble(&numbered);
    assert_eq!(complaint(&input), None, "{} is invalid", path.display());

    let module = analyse(&input);
    let pass =
        PASSES.iter().find(|pass| pass.name == name_of(path.parent().unwrap())).expect("the folder names a pass");
    let slug = |edit: &Edit| edit.kind.name.replace('\'', "").replace(' ', "-");
    let wanted = text.lines().find_map(|line| line.strip_prefix("; edit ")?.parse().ok()).unwrap_or(1);
    let edits = (pass.propose)(&module).into_iter().filter(|edit| slug(edit) == name_of(path));
    let mut results = edits
        .map(|edit| applied(&module, &Rules::default(), &[edit], Tidying::Thorough).to_bytes())
        .filter(|result| *result != input);
    let result = results.nth(wanted - 1).unwrap_or_else(|| panic!("{}: no such edit", path.display()));
    assert_eq!(complaint(&result), None, "{} becomes invalid", path.display());

    let listing =
        String::from_utf8(run_tool("spirv-dis", &["--raw-id", "--no-header", "--no-indent"], &result).stdout).unwrap();
    let name = |found: &Captures| match found[1].parse::<usize>().unwrap().checked_sub(100) {
        Some(index) => format!("%{}", names[index]),
        None => format!("%new{}", &found[1]),
    };
    id.replace_all(&listing, name).into_owned()
}

#[test]
fn each_move_gives_the_module_beside_it() {
    for path in inputs() {
        let (result, expected) = (result_of(&path), path.with_extension(EXPECTED));
        if std::env::var_os("SPIRV_SHRINK_BLESS").is_some() {
            fs::write(&expected, &result).unwrap();
        }
        assert_eq!(result, fs::read_to_string(&expected).unwrap(), "{}", path.display());
    }
}

#[test]
fn each_pass_has_an_example() {
    // Damage cannot be written as assembly, and the binary reduction has no single edits.
    let is_exempt = |pass: &&Pass| pass.stage == Stage::Cut || ["mend", "raw"].contains(&pass.name);
    for pass in PASSES.iter().filter(|pass| !is_exempt(pass)) {
        assert!(inputs().iter().any(|path| name_of(path.parent().unwrap()) == pass.name), "{}", pass.name);
    }
}

#[test]
fn the_manual_lists_each_pass_as_the_program_does() {
    let manual = fs::read_to_string(project_path("docs/passes.md")).unwrap();
    let listed: Vec<&str> = manual.lines().filter(|line| line.starts_with("| `")).take(PASSES.len()).collect();
    assert_eq!(listed, PASSES.iter().map(|pass| format!("| `{}` | {} |", pass.name, pass.summary)).collect::<Vec<_>>());
}
