//! What can be told of a command's words from their form.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;

use crate::pattern::pattern;
use crate::process::platform;
use crate::workflow::BEFORE_OUTPUT;

const BEFORE_PROGRAM: &[&str] = &["|", "||", "&&", ";", "!"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordRole {
    Program,
    Argument,
    /// The command writes this file. What it holds now is stale, and may stem from the input.
    Output,
}

impl WordRole {
    /// The role of the word that follows `before`.
    pub fn after(before: &OsStr) -> Self {
        let is_one_of = |marks: &[&str]| marks.iter().any(|mark| before == *mark);
        if is_one_of(BEFORE_OUTPUT) {
            Self::Output
        } else if is_one_of(BEFORE_PROGRAM) {
            Self::Program
        } else {
            Self::Argument
        }
    }
}

/// Whether a word is a name with no folder.
pub fn is_bare(word: &OsStr) -> bool {
    Path::new(word).file_name() == Some(word)
}

/// The two sides of `--option=VALUE`, or of a buffer's `SET.BINDING=FILE`.
pub fn split_setting(word: &OsStr) -> Option<(OsString, OsString)> {
    pattern!(KEY, r"^(-|\d+\.\d+$)");
    let (key, value) = word.as_encoded_bytes().split_once_str("=")?;
    KEY.is_match(&key.to_str_lossy()).then(|| (platform::os_string(key.to_vec()), platform::os_string(value.to_vec())))
}
