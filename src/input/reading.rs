//! What goes into reading a module, and what comes out.

use anyhow::Result;

use super::binary::ByteOrder;
use crate::cancel::Cancel;
use crate::module::Version;

/// What decides how a file is read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The user's choice of the version of assembly, which overrules its comment.
    pub version: Option<Version>,
    /// The validator with the user's options.
    pub is_valid: &'a (dyn Fn(&[u8]) -> Result<bool> + Sync),
    pub target_env: Option<&'a str>,
    pub cancel: &'a Cancel,
}

impl Reading<'_> {
    /// The newest SPIR-V that the target environment takes.
    pub(super) fn version_of_target(&self) -> Option<Version> {
        let name = self.target_env?;
        if let Some((_, version)) = name.split_once("spv") {
            return version.parse().ok();
        }
        Some(match name.trim_end_matches("embedded") {
            "opencl2.2" => Version::new(1, 2),
            "vulkan1.1" => Version::new(1, 3),
            "vulkan1.2" => Version::new(1, 5),
            "vulkan1.3" | "vulkan1.4" => Version::new(1, 6),
            _ => Version::OLDEST,
        })
    }
}

/// A module as the user brought it.
#[derive(Debug)]
pub struct Input {
    /// In little-endian bytes.
    pub module: Vec<u8>,
    /// The byte order that it came in.
    pub order: ByteOrder,
    /// What was chosen or left out on the way, to tell the user.
    pub notes: Vec<String>,
    pub script: Option<ScriptPlace>,
}

/// The AmberScript in which a module stood, and the line on which the module starts, counted from 1.
#[derive(Clone, Debug)]
pub struct ScriptPlace {
    pub text: std::sync::Arc<str>,
    pub line: usize,
}
