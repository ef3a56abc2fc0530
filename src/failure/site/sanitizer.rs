//! Reading the report of a sanitizer.

use super::printed_stack;
use crate::failure::message::{Line, ModuleNames, Printed, escape};
use crate::pattern::pattern;
use crate::process::{CallStack, CrashCause};

// The kind is the words before the first address, count or bracket.
pattern!(
    REPORT,
    r"(?:ERROR|WARNING): (?<kind>\w+Sanitizer: [A-Za-z-]+(?: [a-z-]+)*?)(?: on | \(|:| 0x| [0-9]|\s*$|[^ A-Za-z-])"
);
pattern!(UNDEFINED_BEHAVIOUR, r"(?m)^.*(:[0-9]+|\)|<unknown>): runtime error: .*$");

/// A report that comes with a stack, such as AddressSanitizer's.
pub struct SanitizerReport {
    /// Such as "AddressSanitizer: heap-use-after-free".
    pub kind: String,
    pub stack: CallStack,
}

impl SanitizerReport {
    /// The first one that was printed.
    pub fn find(printed: &Printed) -> Option<Self> {
        printed.streams().into_iter().filter(|stream| stream.contains("Sanitizer: ")).find_map(|stream| {
            let mut place = 0;
            for line in stream.split_inclusive('\n') {
                place += line.len();
                if let Some(found) = REPORT.captures(line) {
                    let kind = found["kind"].to_owned();
                    let cause =
                        if kind.ends_with("stack-overflow") { CrashCause::StackOverflow } else { CrashCause::Fault };
                    return Some(Self {
                        kind,
                        stack: CallStack::new(printed_stack::first_in(&stream[place..]), cause),
                    });
                }
            }
            None
        })
    }

    pub fn line(&self) -> Line {
        Line::with_pattern(&self.kind, escape(&self.kind))
    }
}

/// The first and the last report of UndefinedBehaviorSanitizer. Each is one line, with its place in the tool's source.
pub fn undefined_behaviour(printed: &Printed, names: &ModuleNames) -> Vec<Line> {
    let mut reports = printed.streams().into_iter().flat_map(|stream| UNDEFINED_BEHAVIOUR.find_iter(stream));
    let ends = [reports.next(), reports.last()];
    let mut lines: Vec<Line> = ends.into_iter().flatten().map(|report| Line::about(names, report.as_str())).collect();
    lines.dedup_by_key(|line| line.pattern.to_string());
    lines
}

/// Whether [`undefined_behaviour`] finds any.
pub fn has_undefined_behaviour(printed: &Printed) -> bool {
    printed.streams().into_iter().any(|stream| UNDEFINED_BEHAVIOUR.is_match(stream))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Ending, Run};

    #[test]
    fn the_kind_of_a_report_holds_nothing_that_varies() {
        for (head, kind) in [
            ("==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0 (pc 0x5)", "AddressSanitizer: SEGV"),
            ("==1==ERROR: AddressSanitizer: attempting double-free on 0x6", "AddressSanitizer: attempting double-free"),
            ("==1==ERROR: AddressSanitizer: negative-size-param: (size=-1)", "AddressSanitizer: negative-size-param"),
            ("==1==ERROR: LeakSanitizer: detected memory leaks\n", "LeakSanitizer: detected memory leaks"),
            ("WARNING: ThreadSanitizer: data race (pid=7)", "ThreadSanitizer: data race"),
        ] {
            let run = Run::printing(Ending::Exited(1), head);
            assert_eq!(SanitizerReport::find(&Printed::by(&run)).map(|report| report.kind).as_deref(), Some(kind));
        }
    }
}
