//! The folder of `--other-failures`: `1.spv` beside `1.txt`, and so on.
//!
//! A resume does not meet the failures again that an earlier reduction has met, so the folder is only ever added to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::baseline::Baseline;
use super::config::Source;
use super::privacy;
use super::session::{Session, make_folder};
use crate::oracle::OtherFailure;
use crate::output::{Content, FolderKind, OwnedFolder, numbered};
use crate::process::GivenFile;

pub struct OtherFailures(OwnedFolder);

impl OtherFailures {
    /// Refuses an unfit folder before any run is spent. `None` without the option.
    pub fn check(session: &Session) -> Result<Option<Self>> {
        let Some(path) = &session.config.other_failures else { return Ok(None) };
        make_folder(path, "--other-failures")?;
        let is_anonymous = session.config.steering.anonymize;
        let folder = OwnedFolder::new(path, FolderKind::OtherFailures, is_anonymous, &session.read_files);
        ensure!(
            folder.survey()?.was_anonymous.is_none_or(|was_anonymous| was_anonymous == is_anonymous),
            "{} was written {} --anonymize, and the two are never mixed; give --other-failures another folder",
            path.display(),
            if is_anonymous { "without" } else { "with" }
        );
        Ok(Some(Self(folder)))
    }

    pub fn write(
        &self,
        others: &[OtherFailure],
        session: &Session,
        source: &Source,
        baseline: &Baseline,
    ) -> Result<()> {
        if others.is_empty() {
            return Ok(());
        }
        let (config, cancel) = (session.config, &baseline.wrap_up.writing);
        let secrets = privacy::secrets(config, source, &baseline.input, None);
        let _lock = self.0.lock()?;
        // Each survey and each write hashes all our files, so there is one of each for all failures.
        let (ours, mut new) = (self.0.survey()?.ours, BTreeMap::new());
        for OtherFailure { failure, case } in others {
            let description = failure.description();
            if !baseline.leftover_text(case).is_empty()
                || !privacy::names_around(config, source, &baseline.input, case, cancel)?.is_empty()
            {
                let what = description.lines().next().unwrap_or_default();
                let why = "since it still holds text of the input";
                session.observer.tell(&format!("note: the module on which the command {what} is not kept, {why}"));
                continue;
            }
            let shown = secrets.as_ref().map(|secrets| secrets.hide_in_output(&description)).unwrap_or(description);
            self.add_files(case.files(cancel)?, &shown, &failure.signature().fingerprint(), &ours, &mut new);
        }
        self.0.add(&new.iter().map(|(place, content)| (place.clone(), Content::Bytes(content))).collect())
    }

    /// A failure keeps its number, unless the user has changed its files.
    fn add_files(
        &self,
        files: Vec<GivenFile>,
        description: &str,
        signature: &str,
        ours: &BTreeMap<PathBuf, String>,
        new: &mut BTreeMap<PathBuf, Vec<u8>>,
    ) {
        let last_line = format!("Signature: {signature}\n");
        let text = format!("The command {description}\n\n{last_line}");
        let folder = self.0.path();
        let new_bytes: u64 = files.iter().map(|file| file.content.len() as u64).sum();
        for number in 1_usize.. {
            let first = Path::new(&number.to_string()).with_extension(&*files[0].extension);
            let modules: Vec<PathBuf> = (0..files.len()).map(|index| numbered(&first, index)).collect();
            // A whole file may have the extension of the text.
            let text_name = if files[0].extension == "txt" { "failure.txt" } else { "txt" };
            let text_place = first.with_extension(text_name);
            let is_its_own = fs::read_to_string(folder.join(&text_place)).is_ok_and(|old| old.contains(&last_line));
            let old_bytes: Option<u64> = modules.iter().map(|it| Some(folder.join(it).metadata().ok()?.len())).sum();
            if is_its_own && old_bytes.is_some_and(|old| old <= new_bytes) {
                return;
            }
            let is_free = |place: &PathBuf| {
                let is_unused = !new.contains_key(place) && folder.join(place).symlink_metadata().is_err();
                is_unused || (is_its_own && ours.contains_key(place))
            };
            if modules.iter().all(is_free) && is_free(&text_place) {
                new.extend(modules.into_iter().zip(files.into_iter().map(|file| file.content.into_owned())));
                new.insert(text_place, text.into_bytes());
                return;
            }
        }
    }
}
