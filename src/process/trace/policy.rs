//! When a traced run can be believed. Some programs do not work under a tracer, and some end in another way.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;

use crate::process::{ending::Ending, platform, run::Run};
use crate::threads::lock;

/// What a build with AddressSanitizer prints in the place of its leaks, when it is traced.
const LEAK_CHECK_DISTURBED: &str = "LeakSanitizer does not work under ptrace";

/// What the runs so far have shown about the effect of tracing.
#[derive(Default)]
pub struct Tracing {
    /// The endings that a run has shown both with a tracer and without.
    true_endings: Mutex<Vec<Ending>>,
    /// If so, only a run that has crashed is traced, in a second run.
    changes_endings: AtomicBool,
}

impl Tracing {
    /// Gives the run as it is with no tracer, and its stack if there is a way to get that.
    ///
    /// `run` is told whether to trace. It also tells whether the tracer has seen a program that cannot work under it.
    pub fn run_with_stack(&self, run: impl Fn(bool) -> Result<(Run, bool)>) -> Result<Run> {
        if self.changes_endings.load(Relaxed) {
            let (plain, _) = run(false)?;
            let stack = if plain.ending.may_have_stack() { run(true)?.0.stack } else { None };
            return Ok(Run { stack, ..plain });
        }
        let (traced, was_disturbed) = run(true)?;
        if was_disturbed || traced.stderr.contains(LEAK_CHECK_DISTURBED) {
            return Ok(run(false)?.0);
        }
        if platform::TOOLS_NOTICE_TRACING && !lock(&self.true_endings).contains(&traced.ending) {
            let (plain, _) = run(false)?;
            if plain.ending != traced.ending {
                self.changes_endings.store(true, Relaxed);
                return Ok(Run { stack: traced.stack.filter(|_| plain.ending.may_have_stack()), ..plain });
            }
            lock(&self.true_endings).push(traced.ending);
        }
        Ok(traced)
    }
}
