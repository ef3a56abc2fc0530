//! All that is known at the end of a reduction, for the summary and the bundle.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::session::Session;
use crate::cancel::Cancel;
use crate::engine;
use crate::input::ByteOrder;
use crate::oracle::failure::Failure;
use crate::oracle::gate::Gate;
use crate::oracle::tester::{Tester, Trial};
use crate::process::{UserCommand, UserFolder};
use crate::tools::validator::{Answer, Validator};

pub struct Findings<'a> {
    /// As the user wrote it; `-` is standard input.
    pub input_path: &'a Path,
    /// The module that the user brought and the best one found, both little-endian.
    pub input: &'a [u8],
    pub result: &'a [u8],
    /// The byte order in which the command sees modules.
    pub order: ByteOrder,
    /// After `--find-pass`, the short one.
    pub command: &'a UserCommand,
    /// The user's folder, with the paths of `--copy` as its additions.
    pub folder: &'a UserFolder,
    pub failure: &'a Failure,
    /// Of one run: the user's, the default, or the time of `--hang`.
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub retries: u32,
    /// The run on the result, alone; `None` after a signal.
    pub last_run: Option<Trial>,
    /// `None` if candidates were not validated.
    pub validity: Option<Validity<'a>>,
    pub anonymized: bool,
    /// The text of the input that `--anonymize` had to leave.
    pub leftover_text: Vec<String>,
    /// Every start of the command.
    pub runs: u64,
    pub elapsed: Duration,
}

pub struct Validity<'a> {
    /// With its options and the environment that was chosen.
    pub validator: &'a Validator,
    pub input_is_valid: bool,
    pub result: Answer,
}

impl<'a> Findings<'a> {
    /// Makes the last run, and asks the validator about the result.
    pub fn gather(session: &'a Session, tester: &'a Tester, result: &'a [u8]) -> Result<Self> {
        let (input, anonymized) = (&session.input.module, session.settings.anonymize);
        let last_run = tester.trial(result, &session.interrupt.cancel)?;
        Ok(Self {
            input_path: session.input_path,
            input,
            result,
            order: session.input.order,
            command: &tester.invocation.command,
            folder: session.executor.folder(),
            failure: &tester.failure,
            timeout: tester.invocation.timeout,
            memory_limit: session.args.running.memory_limit,
            retries: tester.invocation.retries,
            last_run,
            validity: validity(session.gate.as_ref(), result)?,
            anonymized,
            leftover_text: if anonymized { engine::leftover_text(input, result) } else { Vec::new() },
            runs: session.executor.starts(),
            elapsed: session.started.elapsed(),
        })
    }
}

fn validity<'a>(gate: Option<&'a Gate>, result: &[u8]) -> Result<Option<Validity<'a>>> {
    let Some(gate) = gate else { return Ok(None) };
    let answer = gate.validator.check(result, &Cancel::new())?;
    Ok(answer.map(|result| Validity { validator: &gate.validator, input_is_valid: gate.input_error.is_none(), result }))
}
