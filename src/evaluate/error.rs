//! Why an evaluation has no result.

use std::fmt;

use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use spirv::Op;

use super::remarks::{Harm, Offence};
use super::value::{InstructionNumber, UndefinedKind};
use crate::cancel::Cancelled;
use crate::data::DataError;
use crate::module::{Form, Module, grammar};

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
    /// An offence that may be the evaluator's own doing is no verdict on the module.
    pub(super) fn of(offence: Offence, module: &Module) -> Self {
        let undefined = UndefinedBehaviour::of(offence, module);
        match offence.excuse {
            None => Self::Undefined(undefined),
            Some(excuse) => Self::Unsupported(format!(
                "the effect of {} is not modelled, and with a guess for it, {undefined}",
                name_instruction(module, excuse)
            )),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UndefinedBehaviour {
    pub kind: UndefinedKind,
    /// Names the kind and the instructions.
    description: String,
}

impl UndefinedBehaviour {
    pub(super) fn of(offence: Offence, module: &Module) -> Self {
        let Offence { origin, harm, harmed, .. } = offence;
        let source = name_instruction(module, origin.at);
        let what = match (origin.kind, harm) {
            (UndefinedKind::OutOfBounds, Harm::Immediate) => format!("an access out of bounds by {source}"),
            (UndefinedKind::OutOfBounds, _) => format!("an index out of bounds in {source}"),
            (UndefinedKind::Unset, _) => format!("an undefined or unset value from {source}"),
            (UndefinedKind::Domain, _) => format!("the result of an operand outside the domain of {source}"),
            (UndefinedKind::Race, _) => format!("a data race between {source} and an access of another invocation"),
            (UndefinedKind::Barrier, _) => format!("not all invocations of the workgroup reach the barrier {source}"),
            (UndefinedKind::Unreachable, _) => format!("{source} is reached"),
            (UndefinedKind::Endless, _) => format!("a loop does not end within the limit of steps, at {source}"),
        };
        let user = name_instruction(module, harmed);
        let mut description = match harm {
            Harm::Immediate | Harm::NotYet => what,
            Harm::Output => format!("{what} reaches an output, at {user}"),
            Harm::Branch => format!("{what} reaches a branch, at {user}"),
            Harm::Address => format!("{what} reaches an address, at {user}"),
        };
        if !origin.is_certain {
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

/// Enough of an instruction to find it in the output of `spirv-dis --raw-id`.
pub fn name_instruction(module: &Module, at: InstructionNumber) -> String {
    let Some(instruction) = module.instructions.get(at as usize) else { return "the end of the module".into() };
    let mut name = match instruction.form {
        Form::Unknown(opcode) => format!("opcode {opcode}"),
        _ => format!("Op{}", grammar::name(instruction.op)),
    };
    if instruction.op == Op::ExtInst
        && let Some([set, number]) = instruction.leading()
        && module.instructions.iter().any(|import| import.id == Some(set) && import.first_text() == GLSL)
        && let Some(entry) = GLSL_STD_450_INSTRUCTION_TABLE.lookup_opcode(number)
    {
        name = format!("{name} {}", entry.opname);
    }
    match instruction.id {
        Some(id) => format!("`%{id} = {name}`"),
        None => {
            let operands: String = instruction.used_ids().take(3).map(|id| format!(" %{id}")).collect();
            format!("`{name}{operands}`")
        }
    }
}

pub const GLSL: &str = "GLSL.std.450";
