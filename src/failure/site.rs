//! The site of a crash: the few functions of its stack that tell it from other crashes.

use std::collections::BTreeMap;

use super::symptom::Audience;
use crate::pattern::pattern;
use crate::process::{CallStack, CrashCause, StackFrame};

const DEFAULT_FRAMES: usize = 3;
/// In a static program without names, the frames of `abort` look like any others. An uncaught exception has seven of
/// them, so this many more leave at least one function of the tool's own.
const HIDDEN_RUNTIME_FRAMES: usize = 5;

pattern!(
    RUNTIME_FILE,
    r"^(lib(c|m|dl|rt|pthread|gcc_s|unwind|stdc\+\+|c\+\+(abi)?|[almt]san|ubsan|clang_rt.*)[-.]|ld-)"
);
// Templates and generics of the standard libraries, names that C reserves, and what static programs hold of libc.
pattern!(
    RUNTIME_FUNCTION,
    r"(?x) ^<?(std|core|alloc):: | ^(__|_IO_|_int_|_Unwind_|operator\ (new|delete))
     | ^(raise|gsignal|abort|kill|pthread_kill|(m|c|re)alloc|c?free|malloc_[a-z]+|unlink_chunk|mem(cpy|move|set|cmp)|str(len|cmp|cpy))$"
);
pattern!(VULKAN_LOADER, r"^libvulkan\.so");

/// How a site is taken from a stack.
#[derive(Clone, Copy, Debug)]
pub struct SiteRule {
    frames: usize,
    /// The program is our own, so only the driver's frames count.
    on_driver: bool,
}

#[derive(Debug)]
pub struct CrashSite {
    /// The innermost first or, for an overflow, in no order that matters.
    frames: Vec<StackFrame>,
    is_overflow: bool,
}

impl SiteRule {
    pub fn new(frames: Option<usize>, on_driver: bool) -> Self {
        Self { frames: frames.unwrap_or(DEFAULT_FRAMES), on_driver }
    }

    pub fn wants_site(self) -> bool {
        self.frames > 0
    }

    /// Gives `None` if the stack has no frame of the tool's own.
    pub fn site_in(self, stack: &CallStack) -> Option<CrashSite> {
        if !self.wants_site() {
            return None;
        }
        if stack.cause == CrashCause::StackOverflow {
            let frames = self.recurring_frames(stack);
            if !frames.is_empty() {
                return Some(CrashSite { frames, is_overflow: true });
            }
        }
        let innermost = stack.frames.first()?;
        let hides_runtime =
            stack.cause == CrashCause::Raised && innermost.function.is_none() && innermost.is_in_program;
        let count = if hides_runtime { self.frames.saturating_add(HIDDEN_RUNTIME_FRAMES) } else { self.frames };
        let frames: Vec<StackFrame> =
            stack.frames.iter().filter(|frame| self.counts(frame)).take(count).cloned().collect();
        (!frames.is_empty()).then_some(CrashSite { frames, is_overflow: false })
    }

    /// Where a stack happens to end is chance, and a short recursion may be under way there. So only the outer half of
    /// what is known of it counts.
    fn recurring_frames(self, stack: &CallStack) -> Vec<StackFrame> {
        let mut calls: BTreeMap<String, Vec<&StackFrame>> = BTreeMap::new();
        for frame in stack.frames[stack.frames.len() / 2..].iter().filter(|frame| self.counts(frame)) {
            calls.entry(frame.identity()).or_default().push(frame);
        }
        calls.into_values().filter(|calls| calls.len() > 1).map(|calls| calls[0].clone()).collect()
    }

    fn counts(self, frame: &StackFrame) -> bool {
        let is_runtime = RUNTIME_FILE.is_match(&frame.file)
            || frame.function.as_ref().is_some_and(|function| RUNTIME_FUNCTION.is_match(&function.readable));
        let is_harness = self.on_driver && (frame.is_in_program || VULKAN_LOADER.is_match(&frame.file));
        !is_runtime && !is_harness
    }
}

impl CrashSite {
    /// Equal for two crashes at the same site.
    pub fn facts(&self) -> Vec<String> {
        let kind = if self.is_overflow { "overflow" } else { "site" };
        [kind.to_owned()].into_iter().chain(self.frames.iter().map(StackFrame::identity)).collect()
    }

    /// Completes "the command crashes ...".
    pub fn describe(&self, audience: &dyn Audience) -> String {
        let names: Vec<String> = self.frames.iter().map(|frame| audience.quote(&frame.to_string())).collect();
        if self.is_overflow {
            format!("as its stack overflows in {}", names.join(", "))
        } else {
            format!("in {}", names.join(", called from "))
        }
    }

    pub fn innermost(&self) -> &StackFrame {
        &self.frames[0]
    }
}
