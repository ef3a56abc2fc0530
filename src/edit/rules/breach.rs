//! Why the rules refuse a module.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Breach {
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
