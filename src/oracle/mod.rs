//! Is this candidate interesting?

pub mod checks;
pub mod command_oracle;
pub mod failure;
pub mod find_pass;
pub mod fingerprint;
pub mod gate;
pub mod line;
mod message;
pub mod optimizer;
pub mod state;
pub mod tester;

use crate::cancel::Cancel;
use crate::error::Error;

/// What the validator gate says of a candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validity {
    Valid,
    /// Invalid, but with the first error of the input, which was invalid too.
    SameError,
    /// Invalid in a new way, with the validator's message.
    Invalid(String),
}

/// Judges candidates, from many threads at once. Modules are little-endian bytes.
///
/// `validate` and `test` give `Ok(None)` when `cancel` stopped them; an error ends the reduction.
pub trait Oracle: Sync {
    type Error: From<Error> + Send;

    fn validate(&self, module: &[u8], cancel: &Cancel) -> Result<Option<Validity>, Self::Error>;

    /// Whether the module shows the failure. No more calls than there are jobs are under way at once.
    fn test(&self, module: &[u8], cancel: &Cancel) -> Result<Option<bool>, Self::Error>;

    /// A verdict stored by an earlier reduction. Must be quick: it is asked before every `test`.
    fn recall(&self, _module: &[u8]) -> Option<bool> {
        None
    }
}
