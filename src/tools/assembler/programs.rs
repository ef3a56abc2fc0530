//! Calling `spirv-as` and `spirv-dis`.

use std::borrow::Cow;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use regex::Captures;

use crate::cancel::{Cancel, Cancelled};
use crate::module::Version;
use crate::module::words::HEADER_BYTES;
use crate::pattern::pattern;
use crate::process::{Ending, ToolOutput, ToolRunner, platform};

/// The error of `spirv-as` or `spirv-dis` when it does not work at all, whatever it is given.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BrokenAssembler(String);

/// Why a tool did not take a text or a module.
#[derive(Debug)]
pub struct AssemblerRejection {
    /// The line of the text, or the instruction of the module, counted from 1.
    /// A line break inside a string starts no new line.
    pub position: Option<usize>,
    pub message: String,
}

/// Runs both programs. It keeps the process that watches over them, so several calls should share one.
#[derive(Debug)]
pub struct Assembler {
    runner: ToolRunner,
}

impl Default for Assembler {
    fn default() -> Self {
        Self { runner: ToolRunner::new(&std::env::temp_dir()) }
    }
}

impl Assembler {
    /// Assembles `text` to little-endian bytes, keeping its numeric ids. The outer error is not the text's fault.
    pub fn assemble(
        &self,
        text: &str,
        version: Version,
        cancel: &Cancel,
    ) -> Result<Result<Vec<u8>, AssemblerRejection>> {
        let environment = format!("spv{}", version.clamp(Version::OLDEST, Version::NEWEST));
        let arguments = ["--preserve-numeric-ids", "--target-env", &environment, "-o", "-"];
        let mut module =
            match self.translate("spirv-as", &arguments, with_crlf_in_strings_escaped(text).as_bytes(), cancel)? {
                Ok(module) => module,
                Err(rejection) => return Ok(Err(rejection)),
            };
        if module.len() < HEADER_BYTES {
            return Err(
                BrokenAssembler("spirv-as succeeds but writes no module; install SPIRV-Tools again".into()).into()
            );
        }
        version.stamp(&mut module);
        Ok(Ok(module))
    }

    /// The instructions of `module`, with numbers for ids.
    pub(super) fn disassemble(&self, module: &[u8], cancel: &Cancel) -> Result<Result<String, AssemblerRejection>> {
        let text = self.translate("spirv-dis", &["--no-header", "--no-color", "--raw-id"], module, cancel)?;
        Ok(text.map(|text| String::from_utf8_lossy(&text).replace(platform::LINE_END, "\n")))
    }

    fn translate(
        &self,
        program: &str,
        arguments: &[&str],
        input: &[u8],
        cancel: &Cancel,
    ) -> Result<Result<Vec<u8>, AssemblerRejection>> {
        pattern!(ERROR, r"(?m)^error: (\d+): (?:\d+: )?(.*)");

        let output = self.run(program, arguments, Some(input), cancel)?;
        if output.ending.is_success() {
            return Ok(Ok(output.stdout));
        }
        if let Some(error) = ERROR.captures(&output.stderr) {
            return Ok(Err(AssemblerRejection {
                position: error[1].parse().ok(),
                message: error[2].trim().to_owned(),
            }));
        }
        // The input may have crashed the tool. It is only to blame if the tool works without it.
        let probe = self.run(program, &["--version"], None, cancel)?;
        if !probe.ending.is_success() {
            let said = probe.printed().lines().next().unwrap_or("nothing").to_owned();
            let cause = format!("{program} cannot start: it {}, and says: {said}", probe.ending);
            return Err(BrokenAssembler(format!("{cause}. Mend or reinstall SPIRV-Tools")).into());
        }
        Ok(Err(AssemblerRejection {
            position: None,
            message: format!("{program} {}. {}", output.ending, output.stderr.trim()),
        }))
    }

    fn run(&self, program: &str, arguments: &[&str], input: Option<&[u8]>, cancel: &Cancel) -> Result<ToolOutput> {
        let Ok(path) = which::which(program) else {
            let cause = format!("assembly needs {program}, which is not on PATH");
            return Err(BrokenAssembler(format!("{cause}; install SPIRV-Tools (package spirv-tools)")).into());
        };
        // Far more than a sound tool needs, even on a machine that is busy with many runs.
        let patience = Duration::from_secs(20 + input.map_or(0, <[u8]>::len) as u64 / 200_000);
        match self.runner.run(Command::new(path).args(arguments), input, patience, cancel) {
            Ok(output) if output.ending == Ending::TimedOut => {
                let cause = format!("{program} hangs (no answer in {} s)", patience.as_secs());
                Err(BrokenAssembler(format!("{cause}; try another release of SPIRV-Tools")).into())
            }
            Err(error) if !error.is::<Cancelled>() => Err(BrokenAssembler(format!("{error:#}")).into()),
            result => result,
        }
    }
}

/// On Windows the assembler reads CR LF as LF, even within a string. A backslash between the two keeps both.
fn with_crlf_in_strings_escaped(text: &str) -> Cow<'_, str> {
    pattern!(COMMENT_OR_STRING, r#"(?s);[^\n]*|"(?:\\.|[^"\\])*""#);
    if !text.contains("\r\n") {
        return text.into();
    }
    COMMENT_OR_STRING.replace_all(text, |found: &Captures| found[0].replace("\r\n", "\r\\\n"))
}
