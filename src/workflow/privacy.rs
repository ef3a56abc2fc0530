//! What `--anonymize` has to hide of one input.

use std::path::Path;

use anyhow::Result;

use super::config::{Config, Source, SubjectChoice};
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::output::{Secrets, SecretsBuilder};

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
    Ok(result.files(cancel)?.iter().flat_map(|file| secrets.names_and_paths_in(&file.content)).collect())
}
