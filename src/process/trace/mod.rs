//! Where a process crashed, in the same form on every system. The tracers that find it are in `platform`.

#[cfg(any(target_os = "linux", windows))]
pub mod names;
pub mod policy;
#[cfg(any(target_os = "linux", windows))]
pub mod walks;

use std::fmt;

use serde::{Deserialize, Serialize};

/// What tracing a run gave.
#[derive(Debug, Serialize, Deserialize)]
pub enum TraceResult {
    Nothing,
    Crash(CallStack),
    /// One of its programs cannot work when it is traced, so its ending says nothing.
    Disturbed,
}

/// The calls that were under way in the thread that crashed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallStack {
    /// The innermost first. Of a deep stack, the outer ones are missing.
    pub frames: Vec<StackFrame>,
    pub cause: CrashCause,
    /// If the process survived this fault only to abort, the calls that were under way at the abort.
    pub later_abort: Vec<StackFrame>,
}

impl CallStack {
    pub fn new(frames: Vec<StackFrame>, cause: CrashCause) -> Self {
        Self { frames, cause, later_abort: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CrashCause {
    /// An instruction could not be carried out.
    Fault,
    StackOverflow,
    /// The process sent itself the signal, as `abort` does.
    Raised,
}

/// One call that was under way. The default one stands for generated code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackFrame {
    /// The base name of the program or library. It is empty for code that was generated at run time.
    pub file: String,
    /// Whether that is the program itself.
    pub is_in_program: bool,
    /// Where in the file the function starts or, if the file does not tell, the same as `instruction`.
    pub offset: u64,
    /// Where in the file the call had got to.
    pub instruction: u64,
    pub function: Option<FunctionName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionName {
    /// Tells overloads apart, but not the copies and parts that a compiler makes of one function.
    pub symbol: String,
    /// For people: without parameters or a return type.
    pub readable: String,
}

impl StackFrame {
    /// The same for every call of one function, wherever its file is loaded.
    pub fn identity(&self) -> String {
        match &self.function {
            Some(function) => function.symbol.clone(),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.function {
            Some(function) => f.write_str(&function.readable),
            None if self.file.is_empty() => f.write_str("generated code"),
            None => write!(f, "{}+{:#x}", self.file, self.offset),
        }
    }
}
