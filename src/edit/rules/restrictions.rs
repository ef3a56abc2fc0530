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

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub target_function: Option<Id>,
    pub no_undefined: bool,
    pub keep_interface: bool,
    pub anonymize: bool,
}

impl From<Limits> for Restrictions {
    fn from(Limits { target_function, no_undefined, keep_interface, anonymize }: Limits) -> Self {
        let interface = if keep_interface { KeptInterface::All } else { KeptInterface::Nothing };
        Self { target_function, no_undefined, interface, entry: None, anonymize }
    }
}
