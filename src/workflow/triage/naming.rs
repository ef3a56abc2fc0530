//! How the summaries name the files of the input folder, and quote what was said about them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::one_module::read_case;
use crate::output::file_digest;
use crate::process::digest;
use crate::workflow::config::Source;
use crate::workflow::privacy;
use crate::workflow::session::Session;

const HASH_DIGITS: usize = 16;
const NOT_SHOWN: &str = "not shown under --anonymize; see standard error";

pub struct Naming<'a> {
    session: &'a Session<'a>,
    /// Those that the user has been told.
    hashes: BTreeMap<PathBuf, String>,
    /// How many files have each hash.
    copies: BTreeMap<String, usize>,
}

impl<'a> Naming<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, hashes: BTreeMap::new(), copies: BTreeMap::new() }
    }

    /// Under `--anonymize`, the start of the SHA-256 of the file's content, since a name could be guessed from its hash.
    pub fn file(&mut self, path: &Path) -> String {
        let config = self.session.config;
        if !config.steering.anonymize {
            return path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        }
        if let Some(hash) = self.hashes.get(path) {
            return hash.clone();
        }
        let mut hash = file_digest(&config.source.path.join(path)).unwrap_or_else(|_| digest(b""));
        hash.truncate(HASH_DIGITS);
        // Equal files are still two inputs.
        let copies = *self.copies.entry(hash.clone()).and_modify(|copies| *copies += 1).or_insert(1);
        if copies > 1 {
            hash += &format!("-{copies}");
        }
        self.session.observer.tell(&format!("{hash} is {path:?}"));
        self.hashes.insert(path.to_owned(), hash.clone());
        hash
    }

    /// What the command said about the module of `source`.
    pub fn description(&self, description: &str, source: &Source) -> String {
        let config = self.session.config;
        if !config.steering.anonymize {
            return description.to_owned();
        }
        let secrets =
            read_case(self.session, source).ok().and_then(|case| privacy::secrets(config, source, &case, None));
        secrets.map_or_else(|| "fails".to_owned(), |secrets| secrets.hide_in_output(description))
    }

    /// An error may quote a file that could not be read, whose names we therefore do not know.
    pub fn error(&self, error: &str) -> String {
        if self.session.config.steering.anonymize { NOT_SHOWN } else { error }.to_owned()
    }
}
