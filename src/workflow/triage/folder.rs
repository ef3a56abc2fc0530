//! The folder that a triage adds to: its summaries, and a numbered folder for each failure.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::result_folder::{ResultFolder, free_name};
use super::summary::{FORMAT_NAME, FORMAT_VERSION, FailureGroup, TriageSummary};
use crate::observer::Observer;
use crate::output::{Content, FolderKind, FolderLock, NewFiles, OwnedFolder, real_path};
use crate::workflow::session::Session;

const JSON: &str = "summary.json";
const MARKDOWN: &str = "summary.md";
/// What the summaries of a release without a list are then called, but for their extension.
const UNLISTED_SUMMARY: &str = "summary-0.2.0";
/// Only by this sentence does the `summary.md` of release 0.2.0 show `--anonymize`.
const ANONYMOUS_IN_0_2: &str = "\nOnly the numbered folders are anonymized.";

/// No other triage can open it while this one lasts.
pub struct TriageFolder {
    folder: OwnedFolder,
    /// The summaries that are there were written by release 0.2.0.
    is_taken_up: bool,
    _lock: FolderLock,
}

impl TriageFolder {
    /// Refuses an unfit folder before any run is spent. Gives what earlier triages have found, all of it as `failures`.
    pub fn open(session: &Session) -> Result<(Self, TriageSummary)> {
        let (config, is_anonymous) = (session.config, session.config.steering.anonymize);
        let (path, name) = (&config.output, config.output.display());
        ensure!(
            path != Path::new("-") && (path.is_dir() || !path.exists()),
            "the input is a folder, so -o must name a folder too, and {name} is none"
        );
        let (input, output) = (real_path(&config.source.path)?, real_path(path)?);
        ensure!(
            input != output && !is_in_numbered_folder(&input, &output),
            "{name} holds the input, which is never changed; give -o another folder"
        );
        let folder = OwnedFolder::new(path, FolderKind::Triage, is_anonymous, &session.read_files);
        let Some(lock) = folder.try_lock().context("give -o another folder")? else {
            bail!("another triage is writing to {name}; wait until it ends, or give -o another folder")
        };

        let (survey, summary) = (folder.survey()?, read_summary(&path.join(JSON))?);
        if survey.was_anonymous.is_none() && summary.is_none() {
            // The first round leaves out our folder, so it must hold no inputs.
            let ours = config.own_folders();
            let may_be_input = |place: &Path| output.starts_with(&input) && !ours.contains(&output.join(place));
            let is_in_the_way =
                |place: &&PathBuf| [JSON, MARKDOWN].map(Path::new).contains(&place.as_path()) || may_be_input(place);
            if let Some(file) = survey.unlisted.iter().find(is_in_the_way) {
                bail!("{name} holds other files, such as {}; give -o a new or empty folder", file.display());
            }
        }
        let is_taken_up = summary.as_ref().is_some_and(|summary| summary.anonymous.is_none());
        let said_in_markdown = || fs::read_to_string(path.join(MARKDOWN)).is_ok_and(|it| it.contains(ANONYMOUS_IN_0_2));
        let stated = summary.as_ref().map(|summary| summary.anonymous.unwrap_or_else(said_in_markdown));
        ensure!(
            survey.was_anonymous.or(stated).is_none_or(|was_anonymous| was_anonymous == is_anonymous),
            "{name} holds a triage {} --anonymize, and the two are never mixed; give -o another folder",
            if is_anonymous { "without" } else { "with" }
        );
        let opened = Self { folder, is_taken_up, _lock: lock };
        let earlier = opened.earlier_triages(summary.unwrap_or_default(), is_anonymous)?;
        Ok((opened, earlier))
    }

    /// Refuses a `file` of `option` that the triage may want to write itself.
    pub fn check_free(&self, file: &Path, option: &str) -> Result<()> {
        let (real, folder) = (real_path(file)?, real_path(self.folder.path())?);
        let own_files = [folder.join(JSON), folder.join(MARKDOWN), real_path(&self.folder.list_path())?];
        ensure!(
            !own_files.contains(&real) && !is_in_numbered_folder(&real, &folder),
            "{} is a part of the triage; give {option} another name",
            file.display()
        );
        Ok(())
    }

    /// The summaries that release 0.2.0 wrote, if we have kept them. They name the inputs even under `--anonymize`.
    pub fn summaries_of_0_2(&self) -> Vec<PathBuf> {
        let path = |extension| self.folder.path().join(format!("{UNLISTED_SUMMARY}.{extension}"));
        ["md", "json"].map(path).into_iter().filter(|path| path.exists()).collect()
    }

    pub(super) fn result(&self, number: usize) -> ResultFolder {
        ResultFolder(self.folder.subfolder(&number.to_string(), FolderKind::Result))
    }

    /// The first number after `last` whose name the user has not taken.
    pub(super) fn number_after(&self, last: usize) -> usize {
        let is_free = |number: &usize| self.result(*number).0.path().symlink_metadata().is_err();
        (last + 1..).find(is_free).expect("numbers do not run out")
    }

    /// A summary that is not as we wrote it is kept under another name.
    pub(super) fn write_summaries(
        &self,
        summary: &TriageSummary,
        markdown: &str,
        observer: &dyn Observer,
    ) -> Result<()> {
        let survey = self.folder.survey()?;
        for (name, extension) in [(JSON, "json"), (MARKDOWN, "md")] {
            let path = self.folder.path().join(name);
            if survey.ours.contains_key(Path::new(name)) || path.symlink_metadata().is_err() {
                continue;
            }
            let kept = free_name(|number| match number {
                1 if self.is_taken_up => path.with_file_name(format!("{UNLISTED_SUMMARY}.{extension}")),
                _ => path.with_file_name(format!("summary-{number}.{extension}")),
            });
            fs::rename(&path, &kept).with_context(|| format!("cannot rename {}", path.display()))?;
            observer.tell(&format!("note: the earlier {name} is kept as {}", kept.display()));
        }
        let json = serde_json::to_string_pretty(summary)? + "\n";
        let files = [(JSON, json.as_str()), (MARKDOWN, markdown)];
        self.folder.add(&NewFiles::from(files.map(|(name, text)| (name.into(), Content::Bytes(text.as_bytes())))))
    }

    /// Also finds a result that the summary lacks, since the user may have moved it or deleted the summary.
    fn earlier_triages(&self, stored: TriageSummary, is_anonymous: bool) -> Result<TriageSummary> {
        let mut failures: Vec<FailureGroup> = stored.failures.into_iter().chain(stored.earlier).collect();
        for (index, group) in failures.iter_mut().enumerate() {
            if group.number == 0 {
                group.number = index + 1;
            }
            if self.is_taken_up && is_anonymous {
                (group.description, group.inputs) = ("fails".to_owned(), Default::default());
            }
            group.earlier_inputs.append(&mut group.inputs);
            (group.is_new, group.error) = (false, None);
        }
        for entry in fs::read_dir(self.folder.path())? {
            let Some(number) = number_of(&entry?.file_name()) else { continue };
            if self.result(number).0.list_path().exists() && failures.iter().all(|group| group.number != number) {
                failures.push(FailureGroup { number, description: "failed".to_owned(), ..FailureGroup::default() });
            }
        }
        failures.sort_by_key(|group| group.number);
        failures.dedup_by_key(|group| group.number);
        Ok(TriageSummary {
            version: FORMAT_VERSION,
            format: FORMAT_NAME.to_owned(),
            anonymous: Some(is_anonymous),
            last_number: failures.last().map_or(0, |group| group.number).max(stored.last_number),
            failures,
            ..TriageSummary::default()
        })
    }
}

/// `None` unless the file is a summary of ours.
fn read_summary(path: &Path) -> Result<Option<TriageSummary>> {
    let content = path.is_file().then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default();
    let summary = serde_json::from_str::<TriageSummary>(content.trim_start_matches('\u{FEFF}')).ok();
    let summary = summary.filter(|summary| summary.format == FORMAT_NAME);
    ensure!(
        summary.as_ref().is_none_or(|summary| summary.version <= FORMAT_VERSION),
        "{} was written by a later spirv-shrink; use that, or give -o another folder",
        path.display()
    );
    Ok(summary)
}

fn number_of(name: &std::ffi::OsStr) -> Option<usize> {
    let number: u32 = name.to_str()?.parse().ok()?;
    (number > 0 && name == number.to_string().as_str()).then_some(number as usize)
}

fn is_in_numbered_folder(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).ok().and_then(|within| number_of(within.iter().next()?)).is_some()
}
