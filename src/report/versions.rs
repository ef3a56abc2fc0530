//! The part of the report that says what the failure was seen with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::content::BundleContent;
use super::driver_variables::{DriverVariable, driver_variables};
use super::markdown::{SPAN_CHARS, span};
use crate::pattern::pattern;
use crate::tools::version;

const MAX_TOOLS: usize = 8;

/// The device with its variables, the well-known tools that the command or its `script` names, and the validator.
pub fn section(content: &BundleContent, script: &str) -> String {
    let shown = |text: &str| span(&content.shareable(text), SPAN_CHARS);
    let mut text = "## Versions\n\n".to_owned();
    if let Some(device) = content.findings.device() {
        // A driver's name for itself holds nothing of the user's, though it may well hold a slash.
        text +=
            &format!("- Device: {}\n- Driver: {}\n", span(&device.name, SPAN_CHARS), span(&device.driver, SPAN_CHARS));
    }
    for DriverVariable { name, value, .. } in driver_variables(content) {
        text += &format!("- Set: {}\n", span(&format!("{name}={value}"), 3 * SPAN_CHARS));
    }
    for (name, version) in tool_versions(content, script) {
        text += &format!("- {}: {}\n", span(&name, SPAN_CHARS), shown(&version));
    }
    text + &format!("- OS: {} on {}\n", std::env::consts::OS, std::env::consts::ARCH)
}

fn tool_versions(content: &BundleContent, script: &str) -> BTreeMap<String, String> {
    pattern!(WORD, r"[\w./+-]+");
    let findings = content.findings;
    let mut words = findings.command.words();
    words.extend(WORD.find_iter(script).map(|word| OsString::from(word.as_str())));
    words.extend(findings.validity.iter().flatten().map(|validity| validity.validator.program.clone().into()));

    let mut versions = BTreeMap::new();
    for word in words {
        let Some(name) = Path::new(&word).file_name().and_then(|name| name.to_str()) else { continue };
        if versions.len() == MAX_TOOLS || versions.contains_key(name) {
            continue;
        }
        let program = if name == word { PathBuf::from(name) } else { content.folder().locate(Path::new(&word)) };
        if let Some(version) = version::of_known_tool(&program, &findings.cancel_writing) {
            versions.insert(name.to_owned(), version);
        }
    }
    versions
}
