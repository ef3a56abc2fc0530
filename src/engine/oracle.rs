//! What the engine asks of its caller: gates that admit a candidate, and an oracle that tests it.
//!
//! Both are called from many threads at once. Modules are little-endian bytes.

use crate::cancel::{Cancel, Cancelled};
use crate::error::Error;
use crate::evaluate::Guard;

/// What a run on a module showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The failure that is being reduced.
    Interesting,
    OtherFailure,
    Passed,
    TimedOut,
}

impl Verdict {
    pub fn is_interesting(self) -> bool {
        self == Self::Interesting
    }
}

/// Why a gate or the oracle has no answer.
#[derive(Debug)]
pub enum Halt<E> {
    /// Its flag was raised, since nobody waits for the answer any more.
    Cancelled,
    /// The reduction has to end with this error.
    Failed(E),
}

impl<E> From<Cancelled> for Halt<E> {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

/// What a gate says of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    Valid,
    /// Invalid, but with the first error of the input, which was invalid too.
    SameError,
    /// Not to be tested, for this reason.
    Refused(String),
}

impl Admission {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }
}

/// Keeps modules from the oracle. It must give the same answer whenever it is asked about the same bytes.
pub trait Gate<E>: Sync {
    fn admit(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<E>>;

    /// What `admit` would say of each module, from a validator that is quicker on many at once. After `None` the
    /// engine asks about one at a time.
    ///
    /// It may answer only for the first modules, but for one at least.
    fn admit_together(&self, _modules: &[&[u8]], _: &Cancel) -> Result<Option<Vec<Admission>>, Halt<E>> {
        Ok(None)
    }
}

impl<E> Gate<E> for Guard {
    fn admit(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<E>> {
        let refusal = self.refusal(module, cancel)?;
        Ok(refusal.map_or(Admission::Valid, |refusal| Admission::Refused(refusal.to_string())))
    }
}

/// The gates that follow the user's rules, in the order in which they are asked.
pub struct Gates<'a, E> {
    /// Only a refusal by this one means that a module is invalid.
    pub validator: Option<&'a dyn Gate<E>>,
    pub further: Vec<&'a dyn Gate<E>>,
}

impl<E> Gates<'_, E> {
    pub(super) fn validate(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<E>> {
        self.validator.map_or(Ok(Admission::Valid), |validator| validator.admit(module, cancel))
    }

    /// The reason of the first of the further gates that refuses the module.
    pub(super) fn objection(&self, module: &[u8], cancel: &Cancel) -> Result<Option<String>, Halt<E>> {
        for gate in &self.further {
            if let Admission::Refused(reason) = gate.admit(module, cancel)? {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }
}

/// Says whether a module shows the failure.
pub trait Oracle: Sync {
    type Error: From<Error> + Send;

    /// No more calls than there are jobs are under way at once.
    fn test(&self, module: &[u8], cancel: &Cancel) -> Result<Verdict, Halt<Self::Error>>;

    /// A verdict from an earlier reduction. It must be quick, since it is asked before every `test`.
    fn recall(&self, _module: &[u8]) -> Option<Verdict> {
        None
    }
}
