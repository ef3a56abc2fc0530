//! Why there is no data for a run.

use crate::analysis::interface::{Binding, InterfaceError, ScalarType, SpecValue};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DataError {
    #[error(transparent)]
    Interface(#[from] InterfaceError),
    #[error("--buffer {binding}: the module has no uniform or storage buffer there; {}", choices(known))]
    NoSuchBuffer { binding: Binding, known: Vec<Binding> },
    /// With no binding, it is about the push constants.
    #[error("the file has {given} bytes, but the shader's block takes {needed}; give a longer file")]
    TooShort { binding: Option<Binding>, given: usize, needed: u64 },
    #[error("--push-constants: the module has no push constants; leave the option out")]
    NoPushConstants,
    #[error("--spec {spec_id}: the module has no specialization constant with this SpecId; {}", choices(known))]
    NoSuchSpecConstant { spec_id: u32, known: Vec<u32> },
    #[error("--spec {spec_id}={value}: the constant is a {scalar}; give a value that fits it")]
    UnfitSpecValue { spec_id: u32, value: SpecValue, scalar: ScalarType },
    #[error("--set {text}: {reason}")]
    Setting { text: String, reason: String },
    #[error("--set {name}: the module has no constant, member or input of this name; {}", names(known))]
    NoSuchName { name: String, known: String },
    #[error("the shader's buffers take more than the limit of {limit_mib} MiB; shorten its arrays or files")]
    TooLarge { limit_mib: u64 },
    #[error("the shader's images take more than the limit of {limit_mib} MiB; lower @image-size or --groups")]
    ImagesTooLarge { limit_mib: u64 },
}

fn names(known: &str) -> String {
    choices(if known.is_empty() { &[] } else { std::slice::from_ref(&known) })
}

fn choices(known: &[impl ToString]) -> String {
    if known.is_empty() {
        return "it has none, so leave the option out".into();
    }
    format!("choose from {}", known.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
