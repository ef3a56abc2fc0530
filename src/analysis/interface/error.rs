//! Why a module has no interface.

/// The texts hold no ids, so that they stay the same while a module shrinks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InterfaceError {
    #[error("the module has no entry point, so there is nothing to run")]
    NoEntryPoint,
    #[error("the module has no entry point named {name:?}; give --entry one of {known:?}")]
    NoSuchEntryPoint { name: String, known: Vec<String> },
    #[error("the size of {0} is not known: its type is invalid, opaque or nested too deeply")]
    UnknownLayout(&'static str),
    #[error("a descriptor has no DescriptorSet or no Binding; add both decorations")]
    Unbound,
    #[error("an input or output has neither a Location nor a BuiltIn; add one of these decorations")]
    Unplaced,
    #[error("an input or output has more than {0} components")]
    TooManyComponents(usize),
}
