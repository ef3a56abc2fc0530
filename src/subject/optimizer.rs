//! A `spirv-opt` command line, taken apart into its passes and the rest.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;

use super::data::DataChoice;
use super::observation::Subject;
use crate::process::{INPUT_MARK, OUTPUT_MARK, UserCommand, UserFolder};

/// The flags that stand for a list of passes, which `spirv-opt --help` gives.
const RECIPES: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];
/// The flags that run no pass. One that is missing here is taken for a pass, and kept if the failure needs it.
const SETTINGS: [&str; 17] = [
    "--before-hlsl-legalization",
    "--loop-peeling-threshold",
    "--max-id-bound",
    "--preserve-bindings",
    "--preserve-interface",
    "--preserve-spec-constants",
    "--print-all",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
    "--skip-validation",
    "--target-env",
    "--time-report",
    "--validate-after-all",
    "--workgroup-scalar-block-layout",
];

/// A flag, and its value if that is a word of its own.
pub type OptimizerPass = Vec<OsString>;

#[derive(Clone, Debug)]
pub struct Optimizer {
    program: OsString,
    settings: Vec<OsString>,
    pub passes: Vec<OptimizerPass>,
}

impl Optimizer {
    /// Gives `None` unless the command is `spirv-opt`, under any versioned name, with at least one pass.
    pub fn parse(command: &UserCommand, folder: &UserFolder) -> Option<Self> {
        let mut words = command.words().into_iter().flat_map(|word| flags_in_file(&word, folder).unwrap_or(vec![word]));
        let program = words.next()?;
        Path::new(&program).file_name()?.to_str().filter(|name| name.contains("spirv-opt"))?;
        let mut optimizer = Self { program, settings: Vec::new(), passes: Vec::new() };
        // Whether the last flag was a setting or a pass, for a value that follows it.
        let mut last_was_setting = false;
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let flag = text.split('=').next().unwrap_or_default();
            if text == INPUT_MARK {
                continue;
            }
            if text == "-o" {
                words.next();
            } else if SETTINGS.contains(&flag) {
                last_was_setting = true;
                optimizer.settings.push(word);
            } else if text.starts_with('-') {
                last_was_setting = false;
                optimizer.passes.push(vec![word]);
            } else if matches!(command, UserCommand::ShellLine(_)) && text.contains(['|', ';', '&', '<', '>', '$']) {
                return None;
            } else if last_was_setting {
                optimizer.settings.push(word);
            } else {
                optimizer.passes.last_mut()?.push(word);
            }
        }
        (!optimizer.passes.is_empty()).then_some(optimizer)
    }

    pub fn with_passes(&self, passes: &[OptimizerPass]) -> Self {
        Self { passes: passes.to_vec(), ..self.clone() }
    }

    pub fn command_line(&self) -> UserCommand {
        let files = [INPUT_MARK, "-o", OUTPUT_MARK].map(OsString::from);
        UserCommand::Words(
            [std::slice::from_ref(&self.program), &self.settings, &self.passes.concat(), &files].concat(),
        )
    }

    pub fn help_command(&self) -> UserCommand {
        UserCommand::Words(vec![self.program.clone(), "--help".into()])
    }

    /// The same command with each recipe replaced by the passes that `help` lists for it.
    pub fn expanded(&self, help: &str) -> Self {
        let mut expanded = Self { passes: Vec::new(), ..self.clone() };
        for pass in &self.passes {
            let listed = recipe(&pass[0], help);
            if listed.is_empty() {
                expanded.passes.push(pass.clone());
            } else if pass[0] == "--legalize-hlsl" {
                // That recipe also relaxes the optimizer's own validator.
                expanded.settings.push("--before-hlsl-legalization".into());
            }
            expanded.passes.extend(listed);
        }
        expanded
    }
}

impl Subject for Optimizer {
    fn command(&self, _: &DataChoice) -> Result<UserCommand> {
        Ok(self.command_line())
    }

    fn identity(&self) -> String {
        self.command_line().identity()
    }
}

/// The flags that `-Oconfig=FILE` stands for. As for the optimizer, a line that starts with `#` is a comment.
fn flags_in_file(word: &OsStr, folder: &UserFolder) -> Option<Vec<OsString>> {
    let file = folder.locate(Path::new(word.to_str()?.strip_prefix("-Oconfig=")?));
    let text = std::fs::read_to_string(file).ok()?;
    Some(
        text.lines()
            .filter(|line| !line.starts_with('#'))
            .flat_map(str::split_whitespace)
            .map(OsString::from)
            .collect(),
    )
}

/// The help gives each pass a line of its own, under the flag and before the next flag.
fn recipe(flag: &OsStr, help: &str) -> Vec<OptimizerPass> {
    let Some(flag) = RECIPES.iter().find(|&recipe| flag == *recipe) else { return Vec::new() };
    let section =
        help.lines().skip_while(|line| line.trim() != *flag).skip(1).take_while(|line| !line.starts_with("  -"));
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-=".contains(c));
    // A few passes have a name that is their flag with this ending.
    section
        .map(str::trim)
        .filter(is_name)
        .map(|name| vec![format!("--{}", name.trim_end_matches("-pass")).into()])
        .collect()
}
