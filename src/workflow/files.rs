//! Finds the files that a command line reads, so that none of them is written.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::config::{Config, SubjectChoice};
use crate::input::looks_like_module;
use crate::output::{ReadFiles, ReadRole, files_below, real_path};
use crate::pattern::pattern;
use crate::process::{is_text, platform, small_file, text_head};
use crate::subject::Dependencies;

/// The file after one of these words is written by the command, and not read.
pub const BEFORE_OUTPUT: &[&str] = &["-o", "--output", "--out", "-Fo", "/Fo", ">", ">>", "2>", "tee"];
/// The last word of one of these commands is written, and not read.
const WRITING_COMMANDS: &[&str] = &["cp", "mv", "rm", "copy", "move", "del"];

impl Config {
    /// The real paths of the folders that we write many files into.
    pub(super) fn own_folders(&self) -> Vec<PathBuf> {
        let written = [&self.output].into_iter().chain(&self.running.state).chain(&self.other_failures);
        written.filter(|path| path.is_dir()).filter_map(|path| real_path(path).ok()).collect()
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

        let mut ours = self.own_folders();
        ours.extend(bundle.and_then(|folder| real_path(folder).ok()));
        let mentioned = self.mentioned_files(&commands.concat(), &ours).into_iter();
        let mut found: HashMap<_, _> =
            mentioned.map(|path| (path, "a file that the command or its script names")).collect();
        let (folders, named): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, _)| path.is_dir());
        for (folder, role) in folders {
            found.extend(files_below(&folder, &ours).flatten().filter_map(|file| Some((real_path(&file).ok()?, role))));
        }
        // The same command line may have left its statistics in a folder that it reads.
        for path in self.also_written.iter().filter(|path| is_statistics(path)).flat_map(|path| real_path(path)) {
            found.remove(&path);
        }
        ReadFiles::new(named, found)
    }

    /// The files that the command and its scripts mention. A script may well call its scratch file `out.spv`, so a file
    /// that an earlier reduction could have written counts only if it is read.
    fn mentioned_files(&self, words: &[OsString], ours: &[PathBuf]) -> Vec<PathBuf> {
        let mut files = Dependencies::find(words, &self.running.folder, ours).files();
        files.retain(|path| path.is_file());
        let (results, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_like_a_result(path));
        let line = bstr::join(" ", words.iter().map(|word| word.as_encoded_bytes()));
        let scripts = others.iter().filter_map(|path| small_file(path)).filter(|content| is_text(content));
        let read = if results.is_empty() { HashSet::new() } else { names_only_read(scripts.chain([line])) };
        others.extend(results.into_iter().filter(|path| path.file_name().is_some_and(|name| read.contains(name))));
        others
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

fn is_like_a_result(file: &Path) -> bool {
    ["spv", "spvasm", "amber"].iter().any(|ours| file.extension() == Some(OsStr::new(ours))) || looks_like_module(file)
}

fn is_statistics(file: &Path) -> bool {
    file.is_file() && text_head(file).is_some_and(|head| head.contains_str("\"input_bytes\""))
}

/// The names, without folders, that `scripts` have outside their comments and are never seen to write.
fn names_only_read(scripts: impl Iterator<Item = Vec<u8>>) -> HashSet<OsString> {
    pattern!(COMMENT, r"(?m)(^|\s)#\s.*");
    pattern!(WORD, r#">|[^\s'"`=()<>]+"#);
    pattern!(NAME, r"(?:%~dp0)?([\w.+-]+)\W*$");
    let (mut read, mut written) = (HashSet::new(), HashSet::new());
    for script in scripts {
        for command in COMMENT.replace_all(&script.to_str_lossy(), "\n").split(['\n', ';', '|', '&']) {
            let words: Vec<&str> = WORD.find_iter(command).map(|word| word.as_str()).collect();
            for (index, word) in words.iter().enumerate() {
                let is_target = index + 1 == words.len() && words.iter().any(|word| WRITING_COMMANDS.contains(word));
                let is_written = is_target || (index > 0 && BEFORE_OUTPUT.contains(&words[index - 1]));
                let name = NAME.captures(word).map(|name| OsString::from(&name[1]));
                if is_written { &mut written } else { &mut read }.extend(name);
            }
        }
    }
    &read - &written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_that_a_script_never_writes_is_read() {
        let script = r#"spirv-link "$1" "$(dirname "$0")/lib.spv" -o a.spv # makes b.spv
            if true; then cp /srv/good.spv c.spv; fi && tool --output=d.spv >e.spv
            spirv-val a.spv c.spv d.spv e.spv"#;
        let mut read = Vec::from_iter(names_only_read([script.into()].into_iter()));
        read.retain(|name| is_like_a_result(Path::new(name)));
        read.sort();
        assert_eq!(read, ["good.spv", "lib.spv"]);
    }
}
