//! How a failure is put to the readers of a bundle.

use std::ffi::OsString;
use std::path::Path;

use regex::Regex;

use super::content::BundleContent;
use super::markdown::{SPAN_CHARS, span};
use super::packing::Packing;
use crate::failure::Audience;
use crate::failure::message::{Line, Varying};
use crate::output::MASK;

pub struct BundleReaders<'a> {
    pub content: &'a BundleContent<'a>,
    pub packing: &'a Packing,
}

impl Audience for BundleReaders<'_> {
    fn quote(&self, text: &str) -> String {
        span(&self.content.shareable(text), SPAN_CHARS)
    }

    fn wants_brevity(&self) -> bool {
        true
    }

    /// A pattern that spells out a secret is learnt again from the line without it.
    fn learnt_pattern(&self, line: &Line) -> String {
        let spelt_out = line.pattern.as_str().replace("[[:space:]]", " ").replace('\\', "");
        if self.content.shareable(&spelt_out) == spelt_out {
            return line.pattern.to_string();
        }
        Line::learn(&self.content.shareable(&line.text), Varying::NamesToo).pattern.as_str().replace(MASK, ".*")
    }

    fn user_pattern(&self, pattern: &Regex) -> String {
        match &self.content.secrets {
            Some(secrets) => secrets.hide_in_pattern(pattern.as_str()),
            None => pattern.to_string(),
        }
    }

    fn program(&self, path: &Path) -> OsString {
        self.packing.programs[path].clone()
    }
}
