//! Standard error: messages, and on a terminal a live line under them.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::observer::{Observer, Status};
use crate::threads::lock;

/// In a log, a line for each of a burst of small steps would be noise.
const LOG_INTERVAL: Duration = Duration::from_secs(1);
/// A log also gets a line when nothing has shrunk for this long, to show that we are alive.
const LOG_HEARTBEAT: Duration = Duration::from_secs(60);
/// If a log is still empty after this long, it is told what we are waiting for.
const FIRST_SIGN_OF_LIFE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

/// Clones share the screen.
#[derive(Clone)]
pub struct Console {
    verbosity: Verbosity,
    started: Instant,
    screen: Arc<Mutex<Screen>>,
}

#[derive(Default)]
struct Screen {
    live_line: Option<ProgressBar>,
    step: Option<String>,
    has_printed: bool,
    has_improved: bool,
    has_advised_on_lines: bool,
    /// When the log last got a line of progress, counted from the start.
    last_logged: Duration,
}

impl Console {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, started: Instant::now(), screen: Arc::default() }
    }

    /// If nothing has been printed after a second, prints the step that is under way.
    pub fn show_life_soon(&self) {
        let console = self.clone();
        thread::spawn(move || {
            thread::sleep(FIRST_SIGN_OF_LIFE);
            let mut screen = console.screen();
            if !screen.has_printed && screen.live_line.is_none() && console.verbosity > Verbosity::Quiet {
                let line = console.with_time(screen.step.as_deref().unwrap_or("starting"));
                screen.print(&line);
            }
        });
    }

    pub fn error(&self, text: &str) {
        self.print(Verbosity::Quiet, &format!("error: {text}"));
    }

    /// Says how to get source lines into a module, but only once: each failure of a triage would repeat it.
    pub fn advise_on_lines(&self, how_to_get_them: &str) {
        if !std::mem::replace(&mut self.screen().has_advised_on_lines, true) {
            self.tell(&format!("note: to be told the source lines of the result, {how_to_get_them}"));
        }
    }

    /// Whether a person is reading along.
    pub fn is_watched(&self) -> bool {
        self.verbosity > Verbosity::Quiet && io::stderr().is_terminal()
    }

    pub fn end_live_line(&self) {
        if let Some(bar) = self.screen().live_line.take() {
            bar.finish_and_clear();
        }
    }

    /// Updates the live line, or else logs a line if none was logged for `interval`.
    fn show_status(&self, status: String, interval: Duration) {
        let mut screen = self.screen();
        if let Some(bar) = &screen.live_line {
            bar.set_message(status);
        } else if self.verbosity > Verbosity::Quiet && self.started.elapsed() >= screen.last_logged + interval {
            screen.print(&self.with_time(&status));
            screen.last_logged = self.started.elapsed();
        }
    }

    fn with_time(&self, status: &str) -> String {
        format!("[{:.1} s] {status}", self.started.elapsed().as_secs_f64())
    }

    fn print(&self, level: Verbosity, text: &str) {
        if level <= self.verbosity {
            self.screen().print(text);
        }
    }

    fn screen(&self) -> MutexGuard<'_, Screen> {
        lock(&self.screen)
    }
}

impl Screen {
    fn print(&mut self, text: &str) {
        self.has_printed = true;
        // A closed standard error must not end a reduction.
        let write = || drop(io::stderr().write_all(format!("{text}\n").as_bytes()));
        match &self.live_line {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Observer for Console {
    fn step(&self, what: &str) {
        let mut screen = self.screen();
        screen.step = Some(what.to_owned());
        if screen.live_line.is_none() && self.is_watched() {
            screen.live_line = new_live_line();
        }
        if let Some(bar) = &screen.live_line {
            bar.set_message(what.to_owned());
        }
    }

    fn progress(&self, status: Status) {
        let Status { pass, input_bytes, best_bytes, runs, has_improved } = status;
        let is_first = has_improved && !std::mem::replace(&mut self.screen().has_improved, true);
        let interval = if !has_improved {
            LOG_HEARTBEAT
        } else if is_first || self.verbosity == Verbosity::Verbose {
            Duration::ZERO
        } else {
            LOG_INTERVAL
        };
        let removed = share_removed(input_bytes, best_bytes);
        self.show_status(format!("{best_bytes} bytes, {removed} removed, {runs} runs, {pass}"), interval);
    }

    fn first_round(&self, done: usize, total: usize, failing: usize) {
        self.show_status(format!("{done} of {total} files looked at, {failing} failing"), LOG_INTERVAL);
    }

    fn detail(&self, text: &str) {
        self.print(Verbosity::Verbose, text);
    }

    fn tell(&self, text: &str) {
        self.print(Verbosity::Normal, text);
    }

    fn warn(&self, text: &str) {
        self.print(Verbosity::Quiet, &format!("warning: {text}"));
    }
}

/// `None` on a terminal that cannot redraw a line.
fn new_live_line() -> Option<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new_spinner().with_style(style);
    if bar.is_hidden() {
        return None;
    }
    bar.enable_steady_tick(Duration::from_millis(200));
    Some(bar)
}

/// Rounded down, so that nothing short of all reads as 100%.
pub fn share_removed(before: usize, after: usize) -> String {
    let permille = before.saturating_sub(after) as u64 * 1000 / before.max(1) as u64;
    format!("{}.{}%", permille / 10, permille % 10)
}
