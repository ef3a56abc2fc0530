//! Why an evaluation has no result.

use std::fmt;

use super::machine::diagnostics::{Effect, Violation};
use super::naming::{gives_pointer, name_instruction};
use super::number::value::{InstructionNumber, UndefinedKind};
use crate::cancel::Cancelled;
use crate::data::DataError;
use crate::module::Module;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EvaluationError {
    #[error("it has undefined behaviour: {0}")]
    Undefined(UndefinedBehaviour),
    /// Says what is lacking.
    #[error("it cannot be evaluated: {0}")]
    Unsupported(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<DataError> for EvaluationError {
    fn from(error: DataError) -> Self {
        Self::Unsupported(error.to_string())
    }
}

impl EvaluationError {
    /// Whether another size of subgroup is worth a try. An endless run is too costly to repeat for each.
    pub(super) fn may_depend_on_subgroups(&self) -> bool {
        matches!(self, Self::Undefined(undefined) if undefined.kind != UndefinedKind::Endless)
    }

    /// A violation that may be the evaluator's own doing is no verdict on the module.
    pub(super) fn of(violation: Violation, module: &Module) -> Self {
        let undefined = UndefinedBehaviour::of(violation, module);
        match violation.unmodelled_cause {
            _ if undefined.kind == UndefinedKind::TooLong => Self::Unsupported(undefined.description),
            _ if undefined.kind == UndefinedKind::OutsideOurImage => {
                Self::Unsupported(describe_outside_image(module, violation.origin.at))
            }
            None => Self::Undefined(undefined),
            Some(conversion) if gives_pointer(module, conversion) => Self::Unsupported(format!(
                "{} gives an address at which no buffer lies; give the integer that it comes from a buffer with \
                 --set NAME=address",
                name_instruction(module, conversion)
            )),
            Some(unmodelled_cause) => Self::Unsupported(format!(
                "the effect of {} is not modelled, and with a guess for it, {undefined}",
                name_instruction(module, unmodelled_cause)
            )),
        }
    }
}

pub(super) fn describe_guess(module: &Module, at: InstructionNumber) -> String {
    format!("{} depends on an unknown value", name_instruction(module, at))
}

pub(super) fn describe_outside_image(module: &Module, at: InstructionNumber) -> String {
    format!(
        "{} reaches outside the image that was made up for it, which has one level and grows with --set @image-size=N",
        name_instruction(module, at)
    )
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UndefinedBehaviour {
    pub kind: UndefinedKind,
    /// Names the kind and the instructions.
    description: String,
}

impl UndefinedBehaviour {
    pub(super) fn of(violation: Violation, module: &Module) -> Self {
        let Violation { origin, effect, effect_at, .. } = violation;
        let source = name_instruction(module, origin.at);
        let what = match (origin.kind, effect) {
            (UndefinedKind::OutOfBounds, Effect::Immediate) => format!("an access out of bounds by {source}"),
            (UndefinedKind::OutOfBounds, _) => format!("an index out of bounds in {source}"),
            (UndefinedKind::OutsideOurImage, _) => {
                format!("{source} reaches outside the image that was made up for it")
            }
            (UndefinedKind::Unset, _) => format!("an undefined or unset value from {source}"),
            (UndefinedKind::Domain, Effect::Immediate) => format!("an operand outside the domain of {source}"),
            (UndefinedKind::Domain, _) => format!("the result of an operand outside the domain of {source}"),
            (UndefinedKind::Race, _) => format!("a data race between {source} and an access of another invocation"),
            (UndefinedKind::Barrier, _) => format!("not all invocations of the workgroup reach the barrier {source}"),
            (UndefinedKind::Unreachable, _) => format!("{source} is reached"),
            (UndefinedKind::Endless, _) => format!("a loop does not end within the limit of steps, at {source}"),
            (UndefinedKind::TooLong, _) => {
                "the run is too long: its invocations together pass the limit of steps".into()
            }
            (UndefinedKind::ForbiddenAccess, _) => {
                format!("{source} writes what is NonWritable, or reads what is NonReadable")
            }
            (UndefinedKind::Alias, _) => {
                format!("{source} uses written memory that another variable names too, and they are not both Aliased")
            }
            (UndefinedKind::NonUniform, _) => format!(
                "an index of {source} differs between invocations, which only a descriptor that is NonUniform may"
            ),
            (UndefinedKind::Misaligned, _) => format!("the address of {source} is less aligned than that says"),
            (UndefinedKind::FalseAssumption, _) => format!("the condition of {source} is false"),
        };
        let user = name_instruction(module, effect_at);
        let mut description = match effect {
            Effect::Immediate | Effect::UnusedPointer => what,
            Effect::Output => format!("{what} reaches an output, at {user}"),
            Effect::Branch => format!("{what} reaches a branch, at {user}"),
            Effect::Divisor => format!("{what} reaches a divisor, at {user}"),
            Effect::Address => format!("{what} reaches an address, at {user}"),
        };
        if !origin.is_certain && origin.kind != UndefinedKind::TooLong {
            description += ", in one of the runs that the specification allows";
        }
        Self { kind: origin.kind, description }
    }
}

impl fmt::Display for UndefinedBehaviour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.description)
    }
}
