//! `--crash`: the tool dies in the same way, with the same message, at the same site.

use anyhow::Result;

use crate::failure::message::{self, Line, ModuleNames, Printed, escape};
use crate::failure::shell;
use crate::failure::site::sanitizer::{self, SanitizerReport};
use crate::failure::site::{CrashSite, SiteRule, printed_stack};
use crate::failure::symptom::{Audience, Check, Evidence, Exhibit, Learned, NoMatch, Symptom, Validation};
use crate::process::{CAN_TRACE, CallStack, CrashCause, Ending, Run, Watch, platform};
use crate::subject::printout::PANIC_STATUS;

const FRAMES_SHOWN: usize = 20;

#[derive(Debug)]
pub struct CrashCheck {
    /// How many functions of the site must match, if the user has said.
    pub frames: Option<usize>,
}

#[derive(Debug)]
struct Crash {
    death: Death,
    /// With none, the tool must print no error either.
    lines: Vec<Line>,
    rule: SiteRule,
    site: Option<CrashSite>,
    /// Whether the site comes from tracing, and not from what the tool printed.
    is_traced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Death {
    /// By this signal, or with 128 more as the exit status.
    Signal(i32),
    Panic,
    /// With this exit status, on a system where `abort` raises no signal.
    Abort(i32),
    /// A report with a stack, whatever the exit status.
    Sanitizer,
    /// A report of one line, after which the tool may go on to any end.
    UndefinedBehaviour,
}

impl Death {
    fn of(ending: Ending) -> Option<Self> {
        match ending {
            Ending::Exited(PANIC_STATUS) => Some(Self::Panic),
            Ending::Exited(status) if Some(status) == platform::ABORT_STATUS => Some(Self::Abort(status)),
            _ => ending.signal().map(Self::Signal),
        }
    }

    /// As a shell reports it, if it matters.
    fn status(self) -> Option<i32> {
        match self {
            Self::Signal(signal) => Ending::Signalled(signal).shell_status(),
            Self::Panic => Some(PANIC_STATUS),
            Self::Abort(status) => Some(status),
            Self::Sanitizer | Self::UndefinedBehaviour => None,
        }
    }

    /// A fault strikes after any line, but a tool that gives up has most likely just said why.
    fn is_deliberate(self) -> bool {
        match self {
            Self::Signal(signal) => platform::is_deliberate(signal),
            Self::Panic | Self::Abort(_) => true,
            Self::Sanitizer | Self::UndefinedBehaviour => false,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Signal(signal) => format!("dies of {}", platform::signal_name(signal)),
            Self::Panic => format!("panics (exit status {PANIC_STATUS})"),
            Self::Abort(status) => format!("aborts (exit status {status})"),
            Self::Sanitizer | Self::UndefinedBehaviour => "is caught by a sanitizer".to_owned(),
        }
    }
}

impl Check for CrashCheck {
    fn learn(&self, evidence: Evidence) -> Result<Learned> {
        Ok(Crash::learn(SiteRule { frames: self.frames }, evidence))
    }

    fn identity(&self, _: &Validation) -> String {
        let frames = self.frames.map_or_else(String::new, |frames| format!(" --crash-frames {frames}"));
        format!("--crash{frames}")
    }

    fn watch(&self) -> Watch {
        Watch { output: true, stack: self.frames != Some(0) }
    }
}

impl Crash {
    fn learn(rule: SiteRule, Evidence { run, case, .. }: Evidence) -> Learned {
        let printed = Printed::by(run);
        let mut crash = Self { death: Death::Sanitizer, lines: Vec::new(), rule, site: None, is_traced: false };
        if let Some(report) = SanitizerReport::find(&printed) {
            crash.lines = vec![report.line()];
        } else if let Some(death) = Death::of(run.ending) {
            let names = ModuleNames::of(case);
            crash.death = death;
            crash.is_traced = run.stack.is_some();
            crash.lines = printed.errors(&names);
            if crash.lines.is_empty() && death.is_deliberate() {
                crash.lines = printed.last_words(&names);
            }
        } else if sanitizer::has_undefined_behaviour(&printed) {
            crash.death = Death::UndefinedBehaviour;
            crash.lines = sanitizer::undefined_behaviour(&printed, &ModuleNames::of(case));
        } else {
            let hint = if run.ending.is_success() { "" } else { "; for an error message, use --same-error" };
            return Err(NoMatch(format!("{}, which is no crash{hint}", run.ending)));
        }
        crash.site = crash.site_of(run, &printed);
        Ok(Box::new(crash))
    }

    /// The site of `run`, from the same source as that of this crash.
    fn site_of(&self, run: &Run, printed: &Printed) -> Option<CrashSite> {
        match self.death {
            Death::Sanitizer => self.rule.site_in(&SanitizerReport::find(printed)?.stack),
            // Their messages give a place in the tool's source.
            Death::Panic | Death::UndefinedBehaviour => None,
            _ if self.is_traced => self.rule.site_in(run.stack.as_ref()?),
            _ => {
                let frames = printed_stack::first_in(printed.streams()[0]);
                self.rule.site_in(&CallStack::new(frames, CrashCause::Fault))
            }
        }
    }
}

impl Symptom for Crash {
    fn shows_in(&self, Evidence { run, .. }: Evidence) -> Result<bool> {
        if self.death.status().is_some_and(|status| run.ending.shell_status() != Some(status)) {
            return Ok(false);
        }
        let printed = Printed::by(run);
        let says_the_same = if self.lines.is_empty() { !printed.has_error() } else { printed.holds_all(&self.lines) };
        let is_at = |site: &CrashSite| self.site_of(run, &printed).is_some_and(|other| other.is_same_as(site));
        Ok(says_the_same && self.site.as_ref().is_none_or(is_at))
    }

    fn describe(&self, audience: &dyn Audience) -> String {
        match &self.site {
            Some(site) => format!("{} {}", self.death.describe(), site.describe(audience)),
            None => self.death.describe(),
        }
    }

    fn facts(&self) -> Vec<String> {
        let status = self.death.status().map_or_else(|| "sanitizer".to_owned(), |status| status.to_string());
        let site = self.site.as_ref().map_or_else(Vec::new, CrashSite::facts);
        [vec!["crash".to_owned(), status], message::patterns(&self.lines), site].concat()
    }

    fn exit_status(&self) -> Option<i32> {
        self.death.status()
    }

    fn shell_tests(&self, audience: &dyn Audience) -> Vec<Vec<u8>> {
        let mut tests = Vec::from_iter(self.death.status().map(shell::exits_with));
        tests.push(shell::strip_colours());
        if self.lines.is_empty() {
            tests.push(shell::prints_no_error());
        }
        tests.extend(shell::prints_lines(&self.lines, audience));
        let Some(site) = &self.site else { return tests };
        if let (false, Some(function)) = (self.is_traced, &site.innermost().function) {
            let frame = Line::with_pattern(&function.symbol, escape(&function.symbol));
            tests.extend(shell::prints_lines(&[frame], audience));
        }
        tests
    }

    fn finer_facts(&self) -> Vec<String> {
        Vec::from_iter(self.site.as_ref().and_then(CrashSite::instruction))
    }

    fn shell_gap(&self) -> Option<String> {
        let is_told_by_message = self.site.is_none() && !self.lines.is_empty();
        let message = if self.lines.is_empty() { "" } else { " with the same message" };
        let death = self.death.describe();
        (!is_told_by_message).then(|| format!("It {death}{message}. That is checked, but not the site of the crash."))
    }

    fn depends_on_size(&self) -> bool {
        self.site.as_ref().is_some_and(CrashSite::is_overflow)
    }

    fn needs_stack(&self) -> bool {
        self.is_traced && self.site.is_some()
    }

    fn warning(&self) -> Option<String> {
        let has_a_place = matches!(self.death, Death::Panic | Death::UndefinedBehaviour);
        if self.site.is_some() || has_a_place || !self.rule.wants_site() {
            return None;
        }
        let why = if self.is_traced || self.death == Death::Sanitizer {
            "its stack shows no function of the tool's own"
        } else if CAN_TRACE {
            "no process was seen to crash: the tool may run elsewhere, or where it cannot be traced"
        } else {
            "that takes Linux on x86-64 or AArch64, Windows on x86-64, or a build with a sanitizer"
        };
        Some(format!(
            "the site of the crash is unknown, since {why}. The result may show another crash that ends in the same way"
        ))
    }

    fn lines(&self) -> &[Line] {
        &self.lines
    }

    fn exhibits(&self, Evidence { run, .. }: Evidence, _: &dyn Audience) -> Result<Vec<Exhibit>> {
        Ok(Vec::from_iter(run.stack.as_ref().map(stack_exhibit)))
    }
}

fn stack_exhibit(stack: &CallStack) -> Exhibit {
    let mut text = String::new();
    for (number, frame) in stack.frames.iter().take(FRAMES_SHOWN).enumerate() {
        let file = if frame.function.is_some() { format!(" ({})", frame.file) } else { String::new() };
        text += &format!("#{number:<2} {frame}{file}\n");
    }
    if stack.frames.len() > FRAMES_SHOWN {
        text += "...\n";
    }
    Exhibit { caption: "The stack at the crash:".to_owned(), text }
}
