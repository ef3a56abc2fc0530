//! What `--anonymize` has to hide of one input.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::config::{Config, Source, SubjectChoice};
use crate::cancel::Cancel;
use crate::engine;
use crate::input::TestCase;
use crate::output::{Secrets, SecretsBuilder};
use crate::pattern::pattern;

/// `None` without `--anonymize`. `shared` is what is handed over of `input`, if anything is.
pub fn secrets(config: &Config, source: &Source, input: &TestCase, shared: Option<&TestCase>) -> Option<Secrets> {
    if !config.steering.anonymize {
        return None;
    }
    let mut secrets = SecretsBuilder::default();
    secrets.add_modules(input.modules(), shared.map_or(&[], TestCase::modules));
    source.paths().filter(|path| *path != Path::new("-")).for_each(|path| secrets.add_file(path));
    for word in config.good.iter().chain([&config.subject]).flat_map(SubjectChoice::users_words) {
        secrets.add_word(&word.to_string_lossy());
    }
    Some(secrets.finish(config.running.folder.path()))
}

/// The names of the input in the text around the modules of a whole file, which stays as the command accepted it.
pub fn names_around(
    config: &Config,
    source: &Source,
    input: &TestCase,
    result: &TestCase,
    cancel: &Cancel,
) -> Result<Vec<String>> {
    let secrets = result.is_whole_file().then(|| secrets(config, source, input, Some(result))).flatten();
    let Some(secrets) = secrets else { return Ok(Vec::new()) };
    let mut names = BTreeSet::new();
    for file in result.files(cancel)? {
        names.extend(secrets.names_and_paths_in(&file.content));
        names.extend(names_in_assembly(&String::from_utf8_lossy(&file.content)));
    }
    // What the modules still hold is either scrambled or listed already.
    for text in result.modules().iter().flat_map(|module| engine::texts(module)) {
        names.remove(&text);
    }
    Ok(names.into_iter().collect())
}

/// A module that has not changed keeps its text, and so the names of its ids. One that cannot be reduced keeps all names.
fn names_in_assembly(text: &str) -> impl Iterator<Item = String> {
    pattern!(NAME, r#"%(\w{4,})\s*=\s*Op[A-Z]|\bOp(?:Name|MemberName|String)\s[^"\n]*"([^"\\\n]{4,})"#);
    pattern!(
        FROM_DISASSEMBLER,
        r"^(\d+|(v\d+|mat\d)*(void|bool|u?(char|short|int|long)|half|float|double|true|false)(_\w+)?|(_|gl_)\w+|main)$"
    );
    let names = NAME.captures_iter(text).map(|found| found.extract::<1>().1[0]);
    names.filter(|name| !FROM_DISASSEMBLER.is_match(name)).map(str::to_owned)
}
