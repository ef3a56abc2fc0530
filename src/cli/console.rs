//! Standard error: messages, and on a terminal a live line under them.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const EXCERPT_LINES: usize = 30;
const EXCERPT_COLUMNS: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

#[derive(Default)]
pub struct Console {
    verbosity: Verbosity,
    live_line: RefCell<Option<ProgressBar>>,
}

impl Console {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, live_line: RefCell::default() }
    }

    pub fn error(&self, message: impl Display) {
        self.print(Verbosity::Quiet, format_args!("error: {message}"));
    }

    pub fn warn(&self, message: impl Display) {
        self.print(Verbosity::Quiet, format_args!("warning: {message}"));
    }

    /// Left out under `-q`.
    pub fn tell(&self, message: impl Display) {
        self.print(Verbosity::Normal, message);
    }

    /// Printed only under `-v`.
    pub fn detail(&self, message: impl Display) {
        self.print(Verbosity::Verbose, message);
    }

    pub fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    /// Shows `status` after the time, if there is a terminal to show it on.
    pub fn show_live(&self, status: String) {
        let mut line = self.live_line.borrow_mut();
        if line.is_none() && self.verbosity > Verbosity::Quiet {
            let style =
                ProgressStyle::with_template("{spinner} {elapsed_precise}  {wide_msg}").expect("a valid template");
            *line = Some(ProgressBar::new_spinner().with_style(style)).filter(|bar| !bar.is_hidden());
            line.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(200)));
        }
        if let Some(bar) = &*line {
            bar.set_message(status);
        }
    }

    pub fn has_live_line(&self) -> bool {
        self.live_line.borrow().is_some()
    }

    pub fn end_live_line(&self) {
        if let Some(bar) = self.live_line.take() {
            bar.finish_and_clear();
        }
    }

    fn print(&self, level: Verbosity, message: impl Display) {
        if level > self.verbosity {
            return;
        }
        // A closed standard error must not end a reduction.
        let write = || drop(io::stderr().write_all(format!("{message}\n").as_bytes()));
        match &*self.live_line.borrow() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

/// A tool's output, indented and cut to a screenful, with no control character left to act on the terminal.
pub fn excerpt(output: &str) -> String {
    let count = output.lines().count();
    let left_out = EXCERPT_LINES / 2..count.saturating_sub(EXCERPT_LINES / 2);
    let shown = output.lines().enumerate().filter_map(|(place, line)| {
        if left_out.contains(&place) {
            return (place == left_out.start).then(|| format!("    [{} more lines]", left_out.len()));
        }
        let printable = line.chars().take(EXCERPT_COLUMNS).map(|c| if c.is_control() { ' ' } else { c });
        Some("    ".chars().chain(printable).collect())
    });
    if count == 0 { "    (nothing)".to_owned() } else { shown.collect::<Vec<_>>().join("\n") }
}
