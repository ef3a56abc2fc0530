//! What one search for a smaller test case is given.

use super::gates::ModuleGates;
use super::workbench::Workbench;
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::oracle::{Ledger, Tester};

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub bench: &'a Workbench<'a>,
    /// One for each module.
    pub gates: &'a [ModuleGates],
    pub tester: &'a Tester<'a>,
    pub ledger: &'a Ledger,
    /// The input, or what `--find-pass` made of it.
    pub start: &'a TestCase,
    /// All that was said about the failure. The engine looks first at the ids that it names.
    pub failure_output: &'a str,
    pub step_limit: Option<u64>,
    /// For the runs that the result depends on, which may go on for a while past the time limit.
    pub overtime: &'a Cancel,
}
