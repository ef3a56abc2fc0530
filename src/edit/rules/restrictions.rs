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
    pub interface: KeptInterface,
    /// An entry point of this name stays, if the input has one.
    pub entry: Option<String>,
    /// Names are no part of the interface then.
    pub anonymize: bool,
}
