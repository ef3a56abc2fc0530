//! What the user has ruled out. The rules pick the stand-ins, tell a cut what it must leave, and refuse candidates.

mod breach;
mod forbidden;
mod frozen;
mod lengths;
mod outline;
mod restrictions;
mod rulebook;
mod trace_cache;
mod undefined;

#[cfg(test)]
pub use breach::Breach;
pub use restrictions::{KeptInterface, Restrictions};
pub use rulebook::Rules;
