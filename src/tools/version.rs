//! Asking a tool for its version.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::cancel::Cancel;
use crate::pattern::pattern;
use crate::process::ToolRunner;

const PATIENCE: Duration = Duration::from_secs(10);

/// The first line of the answer. Any other program is never started, since it might take the option for a file.
pub fn of_known_tool(program: &Path, cancel: &Cancel) -> Option<String> {
    pattern!(
        KNOWN,
        r"(?x) ^ ( spirv-(opt|val|as|dis|link|lint|cross) | glslang(Validator)? | glslc | naga | dxc | clspv | llvm-spirv )
          (-[0-9.]+)? (\.exe)? $"
    );
    let name = program.file_name()?.to_str().filter(|name| KNOWN.is_match(name))?;
    let option = if name.starts_with("spirv-cross") { "--revision" } else { "--version" };
    let output =
        ToolRunner::new(&std::env::temp_dir()).run(Command::new(program).arg(option), None, PATIENCE, cancel).ok()?;
    if !output.ending.is_success() {
        return None;
    }
    output.printed().lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned)
}
