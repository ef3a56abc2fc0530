//! Keeps a reduction on the user's failure, however unreliable the command is.

mod best;
mod history;
mod recheck;
mod supervisor;

pub use best::Best;
pub use supervisor::{Confirmed, LastRun, supervise};
