//! What the user asks a reduction to leave alone.

use crate::module::Id;

/// How much of what a pipeline sees has to stay as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum KeptInterface {
    #[default]
    Nothing,
    /// Nothing changes or is added, and outputs stay. Bindings, inputs and all entry points but one may go.
    Used,
    All,
}

#[derive(Clone, Debug, Default)]
pub struct Restrictions {
    pub target_function: Option<Id>,
    pub no_undefined: bool,
    /// A module that the evaluator finds defined has only defined candidates.
    pub stays_defined: bool,
    pub interface: KeptInterface,
    /// An entry point of this name stays, if the input has one.
    pub entry: Option<String>,
    /// Names are no part of the interface then.
    pub anonymize: bool,
    /// The user's driver may not load a later version of SPIR-V.
    pub keeps_version: bool,
}

/// Why the rules refuse a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("it changes something outside the target function")]
    OutsideTarget,
    #[error("it changes the interface")]
    Interface,
    #[error("it lacks the chosen entry point")]
    EntryPoint,
    #[error("the specification forbids it, though a validator may not")]
    Specification,
    #[error("it makes an array much longer")]
    LongerArray,
    #[error("it adds undefined behaviour")]
    Undefined,
}
