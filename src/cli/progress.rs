//! Tells the user how the reduction is going.

use std::time::{Duration, Instant};

use super::console::Console;
use crate::engine::Progress;
use crate::process::Executor;

/// In a log, a line for each of a burst of small steps would be noise.
const LOG_INTERVAL: Duration = Duration::from_secs(1);
/// A log also gets a line when nothing has shrunk for this long, to show that we are alive.
const LOG_HEARTBEAT: Duration = Duration::from_secs(60);

pub struct Meter<'a> {
    console: &'a Console,
    executor: &'a Executor,
    started: Instant,
    input_bytes: usize,
    best_bytes: usize,
    last_logged: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(console: &'a Console, executor: &'a Executor, started: Instant, input_bytes: usize) -> Self {
        Self { console, executor, started, input_bytes, best_bytes: input_bytes, last_logged: started }
    }

    pub fn report(&mut self, progress: Progress) {
        match progress {
            Progress::Tested { pass, edits, bytes, interesting } => {
                let verdict = if interesting { "interesting" } else { "not interesting" };
                self.console.detail(format_args!("{pass}: {edits}: {bytes} bytes, {verdict}"));
                self.show(pass, LOG_HEARTBEAT);
            }
            Progress::Improved { pass, module } => {
                let is_first = std::mem::replace(&mut self.best_bytes, module.len()) == self.input_bytes;
                self.show(pass, if is_first || self.console.is_verbose() { Duration::ZERO } else { LOG_INTERVAL });
            }
            Progress::AcceptsEmptyShader => self.console.warn(
                "even a shader that does nothing is interesting; make sure that the command reads the module it is \
                 given, and looks for the failure",
            ),
            Progress::PassPanicked { pass, message } => self.console.warn(format_args!(
                "pass {pass} panicked and is skipped from here on; this is a bug in spirv-shrink, please report it: {message}"
            )),
        }
    }

    /// Updates the live line, or else logs a line if none was logged for `interval`.
    fn show(&mut self, pass: &str, interval: Duration) {
        let status = || {
            let removed = share_removed(self.input_bytes, self.best_bytes);
            format!("{} bytes, {removed} removed, {} runs, {pass}", self.best_bytes, self.executor.starts())
        };
        if self.console.has_live_line() {
            self.console.show_live(status());
        } else if self.last_logged.elapsed() >= interval {
            self.console.tell(format_args!("[{:.1} s] {}", self.started.elapsed().as_secs_f64(), status()));
            self.last_logged = Instant::now();
        }
    }
}

/// Rounded down, so that nothing short of all reads as 100%.
pub fn share_removed(before: usize, after: usize) -> String {
    let permille = before.saturating_sub(after) as u64 * 1000 / before.max(1) as u64;
    format!("{}.{}%", permille / 10, permille % 10)
}
