//! Which files a command line reads, and which it may therefore write.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::config::{Config, SubjectChoice};
use crate::input::looks_like_module;
use crate::output::{Output, OutputForm, ReadFiles, ReadRole};
use crate::process::{platform, text_head};
use crate::subject::Dependencies;

/// The file after one of these words is written by the command, and not read.
pub const BEFORE_OUTPUT: &[&str] = &["-o", "--output", "--out", "-Fo", "/Fo", ">", ">>", "2>", "tee"];

impl Config {
    /// Checks that a result can be written to `name`.
    pub fn check_output(&self, name: &Path) -> Result<Output> {
        let form = if self.source.is_whole_file { OutputForm::AsTested } else { OutputForm::for_name(name) };
        Output::check(name, form, 1 + self.source.further.len(), &self.read_files(), self.steering.anonymize)
    }

    /// Where `--temp-file-prefix` starts.
    pub fn first_candidate(&self) -> Option<PathBuf> {
        let mut name = self.keep_prefix.clone()?;
        name.push("0001.spv");
        Some(name.into())
    }

    pub fn read_files(&self) -> ReadFiles {
        self.read_files_beside(None)
    }

    /// A folder that is read does not include the `bundle`, nor another folder of ours within it.
    pub fn read_files_beside(&self, bundle: Option<&Path>) -> ReadFiles {
        let mut files: Vec<(PathBuf, ReadRole)> = Vec::new();
        for path in self.source.paths() {
            files.push((path.to_owned(), if path.is_dir() { "a file of the input folder" } else { "the input" }));
        }
        files.extend(self.data.buffer_files.values().map(|path| (path.clone(), "a file of --buffer")));
        files.extend(self.data.push_constants_file.clone().map(|path| (path, "the file of --push-constants")));
        files.extend(self.running.folder.additions().map(|path| (path.to_owned(), "a file of --copy")));

        let subjects = || [&self.subject].into_iter().chain(&self.good);
        for subject in subjects() {
            if let SubjectChoice::Driver(device) = subject {
                files.extend(device.manifest().map(|path| (path.to_owned(), "the manifest of a driver")));
            }
        }
        let commands: Vec<Vec<OsString>> = subjects().map(SubjectChoice::users_words).collect();
        let validator = self.validator.program.iter().map(OsString::from).collect();
        for words in commands.iter().chain([&self.running.launcher, &validator]) {
            files.extend(self.named_files(words).map(|path| (path, "a file that the command reads")));
        }
        // A script may well call its scratch file `out.spv`, so a file that an earlier reduction could have written
        // is not taken for one that it reads.
        let mentioned = Dependencies::find(&commands.concat(), &self.running.folder, &[]).files().into_iter();
        let helpers = mentioned.filter(|path| path.is_file() && !is_like_our_output(path));
        files.extend(helpers.map(|path| (path, "a file that the command or its script names")));

        let ours = [Some(self.output.as_path()), self.running.state.as_deref(), self.other_failures.as_deref(), bundle];
        ReadFiles::new(files, &ours.into_iter().flatten().collect::<Vec<_>>())
    }

    /// The programs and files that `words` name, alone or as the value of an option.
    fn named_files(&self, words: &[OsString]) -> impl Iterator<Item = PathBuf> {
        let is_before_output = |word: &[u8]| BEFORE_OUTPUT.iter().any(|mark| mark.as_bytes() == word);
        let mut names: Vec<OsString> = Vec::new();
        for (index, word) in words.iter().enumerate() {
            if index > 0 && is_before_output(words[index - 1].as_encoded_bytes()) {
                continue;
            }
            names.push(word.clone());
            let setting = word.as_encoded_bytes().split_once_str("=").filter(|(key, _)| !is_before_output(key));
            names.extend(setting.map(|(_, value)| platform::os_string(value.to_vec())));
        }
        let program = words.first().and_then(|word| which::which(word).ok());
        let places = names.into_iter().map(|name| self.running.folder.locate(Path::new(&name)));
        places.chain(program).filter(|path| path.is_file())
    }
}

/// A module in some form, or statistics.
fn is_like_our_output(file: &Path) -> bool {
    let has_result_name = ["spv", "spvasm", "amber"].iter().any(|ours| file.extension() == Some(OsStr::new(ours)));
    has_result_name
        || looks_like_module(file)
        || text_head(file).is_some_and(|head| head.contains_str("\"input_bytes\""))
}
