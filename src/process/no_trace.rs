//! Stands in for `trace` on the systems where no stack can be had.

use std::process::{Child, Command};

use super::ending::Ending;
use super::job::Aftermath;
use super::platform;

pub const IS_AVAILABLE: bool = false;

pub fn hold_at_start(_command: &mut Command) {}

pub fn follow(child: Child) -> Aftermath {
    Aftermath::untraced(Ending::of(platform::wait_and_reap_orphans(child)))
}
