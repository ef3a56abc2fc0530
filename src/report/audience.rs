//! How a failure is put to the readers of a bundle.

use std::ffi::OsString;
use std::path::Path;

use regex::Regex;

use super::markdown::span;
use super::packing::Packing;
use super::secrets::{MASK, Secrets};
use crate::failure::Audience;
use crate::failure::line::{Line, Varying};

pub const SPAN_CHARS: usize = 100;

pub struct Readers<'a> {
    pub secrets: Option<&'a Secrets>,
    pub packing: &'a Packing,
}

impl Audience for Readers<'_> {
    fn quote(&self, text: &str) -> String {
        span(text, SPAN_CHARS)
    }

    fn learnt_pattern(&self, line: &Line) -> String {
        let literal = line.pattern.as_str().replace("[[:space:]]", "").replace('\\', "");
        let Some(secrets) = self.secrets.filter(|secrets| secrets.pieces(literal.as_bytes()).len() > 1) else {
            return line.pattern.to_string();
        };
        Line::learn(&secrets.hide_in_output(&line.text), Varying::NamesToo).pattern.as_str().replace(MASK, ".*")
    }

    fn user_pattern(&self, pattern: &Regex) -> String {
        self.secrets
            .map_or_else(|| pattern.to_string(), |secrets| secrets.pieces(pattern.as_str().as_bytes()).join(".*"))
    }

    fn program(&self, path: &Path) -> OsString {
        self.packing.programs[path].clone()
    }
}
