//! The engine's earlier interface, for callers that have not moved to `reduce`.

use super::api::{self, Reduced, Settings};
use super::oracle::{Admission, Gate, Gates, Halt, Oracle, Verdict};
use crate::cancel::Cancel;
use crate::oracle::{self, Validity};

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Tested { pass: &'static str, edits: &'a str, bytes: usize, interesting: bool },
    Improved { pass: &'static str, module: &'a [u8] },
    AcceptsEmptyShader,
    PassPanicked { pass: &'static str, message: &'a str },
}

struct Adapter<'a, O>(&'a O);

fn verdict(is_interesting: bool) -> Verdict {
    if is_interesting { Verdict::Interesting } else { Verdict::Passed }
}

impl<O: oracle::Oracle> Gate<O::Error> for Adapter<'_, O> {
    fn admit(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<O::Error>> {
        Ok(match self.0.validate(module, cancel).map_err(Halt::Failed)?.ok_or(Halt::Cancelled)? {
            Validity::Valid => Admission::Valid,
            Validity::SameError => Admission::SameError,
            Validity::Invalid(message) => Admission::Refused(message),
        })
    }
}

impl<O: oracle::Oracle> Oracle for Adapter<'_, O> {
    type Error = O::Error;

    fn test(&self, module: &[u8], cancel: &Cancel) -> Result<Verdict, Halt<O::Error>> {
        self.0.test(module, cancel).map_err(Halt::Failed)?.map(verdict).ok_or(Halt::Cancelled)
    }

    fn recall(&self, module: &[u8]) -> Option<Verdict> {
        self.0.recall(module).map(verdict)
    }
}

pub fn run<O: oracle::Oracle>(
    input: &[u8],
    settings: &Settings,
    oracle: &O,
    cancel: &Cancel,
    report: &mut dyn FnMut(Progress) -> Result<(), O::Error>,
) -> Result<Reduced, O::Error> {
    let adapter = Adapter(oracle);
    let gates = Gates { validator: Some(&adapter), further: Vec::new() };
    super::coordinator::reduce(input, settings, &gates, &adapter, cancel, &mut |progress| {
        report(match progress {
            api::Progress::Tested { pass, edits, module, verdict } => {
                Progress::Tested { pass, edits, bytes: module.len(), interesting: verdict.is_interesting() }
            }
            api::Progress::Improved { pass, module } => Progress::Improved { pass, module },
            api::Progress::AcceptsEmptyShader => Progress::AcceptsEmptyShader,
            api::Progress::PassPanicked { pass, message } => Progress::PassPanicked { pass, message },
        })
    })
}
