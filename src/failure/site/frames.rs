//! The site of a crash: the few functions of its stack that tell it from other crashes.

use std::collections::BTreeMap;

use crate::failure::symptom::Audience;
use crate::pattern::pattern;
use crate::process::{CallStack, CrashCause, StackFrame};

const DEFAULT_FRAMES: usize = 3;
/// In a static program without names, the frames of `abort` look like any others. An uncaught exception has seven of
/// them, so this many more leave at least one function of the tool's own.
const HIDDEN_RUNTIME_FRAMES: usize = 5;

pattern!(
    RUNTIME_FILE,
    r"(?x) ^(lib(c|m|dl|rt|pthread|gcc_s|unwind|stdc\+\+|c\+\+(abi)?|[almt]san|ubsan|clang_rt.*)[-.]|ld-)
     | (?i) ^(ntdll|kernel32|kernelbase|ucrtbased?|msvc[rp].*|vcruntime.*|libgcc_s_.*|libwinpthread.*|wow64.*)\.dll$"
);
// Templates and generics of the standard libraries, names that C reserves, and what static programs hold of libc.
pattern!(
    RUNTIME_FUNCTION,
    r"(?x) ^<?(std|core|alloc):: | ^(__|_IO_|_int_|_Unwind_|operator\ (new|delete))
     | ^(raise|gsignal|abort|kill|pthread_kill|(m|c|re)alloc|c?free|malloc_[a-z]+|unlink_chunk|mem(cpy|move|set|cmp)|str(len|cmp|cpy))$"
);
// The function through which `std::function` calls a closure. The closure's own code is usually inlined into it.
pattern!(CLOSURE_CALLER, r"^std::(_Function_handler|\w+::__function::__func)<.*(lambda|\$_[0-9])");

/// How a site is taken from a stack.
#[derive(Clone, Copy, Debug)]
pub struct SiteRule {
    /// How many functions must match, if the user has said.
    pub frames: Option<usize>,
}

#[derive(Debug)]
pub struct CrashSite {
    /// The innermost first or, for an overflow, in no order that matters.
    frames: Vec<StackFrame>,
    /// If the tool survived the fault only to abort, the functions of that abort. The fault may have been a harmless probe,
    /// and then only these tell one bug from another.
    later_abort: Vec<StackFrame>,
    is_overflow: bool,
}

impl SiteRule {
    pub fn wants_site(self) -> bool {
        self.frames != Some(0)
    }

    /// Gives `None` if the stack has no frame of the tool's own.
    pub fn site_in(self, stack: &CallStack) -> Option<CrashSite> {
        if !self.wants_site() || stack.frames.is_empty() {
            return None;
        }
        let abort = self.site_in(&CallStack::new(stack.later_abort.clone(), CrashCause::Raised));
        let later_abort = abort.map_or_else(Vec::new, |site| site.frames);
        if stack.cause == CrashCause::StackOverflow {
            let frames = Self::recurring_frames(stack);
            if !frames.is_empty() {
                return Some(CrashSite { frames, later_abort, is_overflow: true });
            }
        }
        let innermost = stack.frames.first()?;
        let hides_runtime =
            stack.cause == CrashCause::Raised && innermost.function.is_none() && innermost.is_in_program;
        let mut wanted = self.frames.unwrap_or(DEFAULT_FRAMES);
        if hides_runtime {
            wanted = wanted.saturating_add(HIDDEN_RUNTIME_FRAMES);
        }
        let mut frames = Vec::new();
        for frame in &stack.frames {
            if wanted == 0 {
                break;
            }
            if is_tools_own(frame) {
                wanted -= 1;
                frames.push(frame.clone());
            } else if frames.is_empty() && calls_a_closure(frame) {
                frames.push(frame.clone());
            }
        }
        (!frames.is_empty()).then_some(CrashSite { frames, later_abort, is_overflow: false })
    }

    /// The functions that recur in the outer half of the known frames. Where the stack happens to end, another, short
    /// recursion may be under way.
    fn recurring_frames(stack: &CallStack) -> Vec<StackFrame> {
        let mut calls: BTreeMap<String, Vec<&StackFrame>> = BTreeMap::new();
        for frame in stack.frames[stack.frames.len() / 2..].iter().filter(|frame| is_tools_own(frame)) {
            calls.entry(frame.identity()).or_default().push(frame);
        }
        calls.into_values().filter(|calls| calls.len() > 1).map(|calls| calls[0].clone()).collect()
    }
}

fn is_tools_own(frame: &StackFrame) -> bool {
    !RUNTIME_FILE.is_match(&frame.file)
        && frame.function.as_ref().is_none_or(|function| !RUNTIME_FUNCTION.is_match(&function.readable))
}

fn calls_a_closure(frame: &StackFrame) -> bool {
    frame.function.as_ref().is_some_and(|function| CLOSURE_CALLER.is_match(&function.readable))
}

impl CrashSite {
    /// Equal for two crashes in the same functions.
    pub fn facts(&self) -> Vec<String> {
        let kind = if self.is_overflow { "overflow" } else { "site" };
        let mut facts = vec![kind.to_owned()];
        facts.extend(self.frames.iter().map(StackFrame::identity));
        facts.extend(self.later_abort.iter().map(|frame| format!("abort in {}", frame.identity())));
        facts
    }

    /// Tells two bugs in one function apart. Where a stack overflows is chance, so that has none.
    pub fn instruction(&self) -> Option<String> {
        (!self.is_overflow).then(|| format!("{:#x}", self.innermost().instruction))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.facts() == other.facts() && self.instruction() == other.instruction()
    }

    pub fn is_overflow(&self) -> bool {
        self.is_overflow
    }

    /// Completes "the command crashes ...".
    pub fn describe(&self, audience: &dyn Audience) -> String {
        let frames = self.frames.iter().take(if audience.wants_brevity() { 2 } else { usize::MAX });
        let names: Vec<String> = frames.map(|frame| audience.quote(&frame.to_string())).collect();
        let place = if self.is_overflow {
            format!("as its stack overflows in {}", names.join(", "))
        } else if audience.wants_brevity() {
            format!("in {}", names[self.frames.iter().position(is_tools_own).unwrap_or(0)])
        } else {
            format!("in {}{}", names.join(", called from "), self.describe_instruction())
        };
        match self.later_abort.first() {
            Some(abort) => format!("in {}, after a fault {place}", audience.quote(&abort.to_string())),
            None => place,
        }
    }

    fn describe_instruction(&self) -> String {
        match self.innermost() {
            StackFrame { instruction: 0, .. } => String::new(),
            // A stack that a tool has printed may give a line of its source in place of an offset.
            StackFrame { offset: 0, instruction, .. } => format!(" (at line {instruction})"),
            StackFrame { instruction, .. } => format!(" (at {instruction:#x})"),
        }
    }

    pub fn innermost(&self) -> &StackFrame {
        &self.frames[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::symptom::Terminal;
    use crate::process::FunctionName;

    fn site(frames: &[&str]) -> String {
        let frame = |text: &&str| {
            let (file, name) = text.split_once(' ').unwrap();
            let function = Some(FunctionName { symbol: name.to_owned(), readable: name.to_owned() });
            StackFrame { file: file.to_owned(), is_in_program: file == "program", function, ..StackFrame::default() }
        };
        let stack = CallStack::new(frames.iter().map(frame).collect(), CrashCause::Fault);
        SiteRule { frames: Some(2) }.site_in(&stack).unwrap().describe(&Terminal)
    }

    #[test]
    fn a_closure_inlined_into_the_standard_library_is_kept_and_uses_up_no_frame() {
        let closure = "std::_Function_handler<void (), Rule()::{lambda()#1}>::_M_invoke";
        let stack =
            ["program std::vector<int>::at", &format!("program {closure}"), "program a", "program b", "program c"];
        assert_eq!(site(&stack), format!("in {closure}, called from a, called from b"));
    }
}
