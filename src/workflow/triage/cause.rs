//! Tells wrong results apart. A run says only that some value is wrong, so the cause shows no sooner than in the result.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spirv::Op;

use crate::module::{Instruction, Module};
use crate::process::short_digest;

#[derive(Clone, Serialize, Deserialize)]
pub struct Cause {
    /// The signature of what a run shows, such as the stage.
    symptoms: String,
    /// The guilty passes of an optimizer, if they are known.
    passes: Option<String>,
    /// What the code of the result does.
    operations: BTreeSet<String>,
}

impl Cause {
    pub fn new(symptoms: &str, passes: Option<String>, result: &[u8]) -> Self {
        Self { symptoms: symptoms.to_owned(), passes, operations: operations(result) }
    }

    /// One pass may have two bugs, so results with no operation in common stay apart even if they blame the same.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let looks_same = self.operations == other.operations;
        self.symptoms == other.symptoms
            && match (&self.passes, &other.passes) {
                (Some(ours), Some(theirs)) => {
                    ours == theirs && (looks_same || !self.operations.is_disjoint(&other.operations))
                }
                _ => looks_same,
            }
    }

    pub fn symptoms(&self) -> &str {
        &self.symptoms
    }

    pub fn signature(&self) -> String {
        short_digest(&serde_json::to_string(self).expect("only strings"))
    }

    /// Follows the description of the failure.
    pub fn description(&self) -> String {
        let passes = self.passes.as_ref().map(|passes| format!(" in {passes}")).unwrap_or_default();
        match Vec::from_iter(self.operations.iter().map(String::as_str)).join(", ") {
            none if none.is_empty() => format!("{passes} for code that only moves values"),
            operations => format!("{passes} for code with {operations}"),
        }
    }
}

/// The names of the operations. For code that only moves values, those of its types.
fn operations(module: &[u8]) -> BTreeSet<String> {
    let instructions = Module::parse(module).map(|module| module.instructions).unwrap_or_default();
    let (globals, code) = instructions.split_at(instructions.iter().take_while(|it| it.op != Op::Function).count());
    let computed = globals.iter().filter(|instruction| instruction.op == Op::SpecConstantOp);
    let operations: BTreeSet<String> =
        computed.chain(code).filter(|instruction| !only_carries_values(instruction.op)).map(name).collect();
    if !operations.is_empty() {
        return operations;
    }
    globals.iter().filter(|instruction| is_telling_type(instruction.op)).map(name).collect()
}

/// These lead to and from the code that goes wrong, and differ with the shader's buffers.
fn only_carries_values(op: Op) -> bool {
    use Op::*;
    matches!(op, Function | FunctionParameter | FunctionEnd | Label | Branch | BranchConditional | Return | ReturnValue)
        || matches!(op, Unreachable | Variable | Load | Store | Phi | AccessChain | InBoundsAccessChain | Line | NoLine)
        || matches!(op, CompositeExtract | CompositeConstruct | CopyObject | Bitcast | Undef)
}

fn is_telling_type(op: Op) -> bool {
    use Op::*;
    matches!(op, TypeBool | TypeFloat | TypeVector | TypeMatrix | TypeArray | TypeRuntimeArray | TypeImage)
}

fn name(instruction: &Instruction) -> String {
    match (instruction.op, &instruction.operands[..]) {
        (Op::ExtInst, [_, number, ..]) | (Op::SpecConstantOp, [number, ..]) => {
            format!("Op{:?} {}", instruction.op, number.word)
        }
        (op, _) => format!("Op{op:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(passes: Option<&str>, operations: &[&str]) -> Cause {
        let operations = operations.iter().map(|&name| name.to_owned()).collect();
        Cause { symptoms: String::new(), passes: passes.map(str::to_owned), operations }
    }

    #[test]
    fn computed_constants_count_as_code_and_types_only_where_there_is_none() {
        let header = [spirv::MAGIC_NUMBER, 0x1_0000, 0, 9, 0];
        let of = |body: &[u32]| Vec::from_iter(operations(&crate::module::words::to_bytes([&header, body].concat())));
        let float = [3 << 16 | Op::TypeFloat as u32, 1, 32];
        let negated = [5 << 16 | Op::SpecConstantOp as u32, 1, 2, Op::SNegate as u32, 3];
        assert_eq!(of(&float), ["OpTypeFloat"]);
        assert_eq!(of(&[&float[..], &negated].concat()), ["OpSpecConstantOp 126"]);
    }

    #[test]
    fn guilty_passes_decide_where_they_are_known_and_the_code_has_something_in_common() {
        let folded = cause(Some("--fold"), &["OpSNegate", "OpUDiv"]);
        assert!(folded.is_same_as(&cause(Some("--fold"), &["OpUDiv"])));
        assert!(!folded.is_same_as(&cause(Some("--fold"), &["OpFMul"])));
        assert!(!folded.is_same_as(&cause(Some("--unroll"), &["OpSNegate", "OpUDiv"])));
        assert!(folded.is_same_as(&cause(None, &["OpSNegate", "OpUDiv"])));
        assert!(!folded.is_same_as(&cause(None, &["OpUDiv"])));
    }
}
