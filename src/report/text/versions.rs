//! The part of the report that says what the failure was seen with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::pattern::pattern;
use crate::process::UserCommand;
use crate::report::content::BundleContent;
use crate::report::driver_variables::{DriverVariable, driver_variables};
use crate::report::markdown::{SPAN_CHARS, span};
use crate::tools::version;
use crate::vulkan::DeviceDescription;

const MAX_TOOLS: usize = 8;

/// The devices with their variables, the well-known tools that the commands or their scripts name, and the validator.
pub fn section(content: &BundleContent, script: &str, good_script: &str) -> String {
    let findings = content.findings;
    let mut text = "## Versions\n\n".to_owned();
    for (role, device) in
        [(["Device", "Driver"], findings.device()), (["Good device", "Its driver"], findings.good_device())]
    {
        let Some(DeviceDescription { name, driver, .. }) = device else { continue };
        // A driver's name for itself holds nothing of the user's, though it may well hold a slash.
        text += &format!("- {}: {}\n- {}: {}\n", role[0], span(name, SPAN_CHARS), role[1], span(driver, SPAN_CHARS));
    }
    for DriverVariable { name, value, .. } in driver_variables(content) {
        text += &format!("- Set: {}\n", span(&format!("{name}={value}"), 3 * SPAN_CHARS));
    }
    let row = |role: &str, (name, version): (String, String)| {
        format!("- {}{role}: {}\n", span(&name, SPAN_CHARS), span(&content.shareable(&version), SPAN_CHARS))
    };
    let validators = findings.validity.iter().flatten().map(|validity| validity.validator.program.clone().into());
    let words = words_of(&findings.command, script).chain(validators);
    text.extend(tool_versions(content, words).into_iter().map(|tool| row("", tool)));
    if let Some(good) = &findings.good_command {
        let tools = tool_versions(content, words_of(good, good_script));
        text.extend(tools.into_iter().map(|tool| row(" of the good command", tool)));
    }
    text + &format!("- OS: {} on {}\n", std::env::consts::OS, std::env::consts::ARCH)
}

fn words_of(command: &UserCommand, script: &str) -> impl Iterator<Item = OsString> {
    pattern!(WORD, r"[\w./+-]+");
    command.words().into_iter().chain(WORD.find_iter(script).map(|word| OsString::from(word.as_str())))
}

fn tool_versions(content: &BundleContent, words: impl Iterator<Item = OsString>) -> BTreeMap<String, String> {
    let mut versions = BTreeMap::new();
    for word in words {
        let Some(name) = Path::new(&word).file_name().and_then(|name| name.to_str()) else { continue };
        if versions.len() == MAX_TOOLS || versions.contains_key(name) {
            continue;
        }
        let program = if name == word { PathBuf::from(name) } else { content.folder().locate(Path::new(&word)) };
        if let Some(version) = version::of_known_tool(&program, &content.findings.cancel_writing) {
            versions.insert(name.to_owned(), version);
        }
    }
    versions
}
