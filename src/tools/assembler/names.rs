//! Names that tell what each id is for, given only where the assembler will turn them back into the same numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::module::view::{
    OpBranchConditional, OpConstant, OpDecorate, OpEntryPoint, OpLoopMerge, OpMerge, OpSwitch, OpTypeArray, OpTypeInt,
    OpTypeNumber, OpTypePointer, OpTypeVector, OpVariable,
};
use crate::module::{Id, Instruction, Module, grammar};

/// Without the `%`.
pub type IdNames = FxHashMap<Id, String>;

/// The names of nested types grow with their depth.
const MAX_NAME_BYTES: usize = 40;

/// A unique name for each id that has a role, if the assembler would give that name the same number. Computed values keep their numbers.
pub fn names_by_role(module: &Module) -> IdNames {
    let roles = roles(module);
    let mut names = IdNames::default();
    let mut taken = FxHashSet::default();
    let mut counts = FxHashMap::default();
    for id in nameable(module, &roles) {
        let role = &roles[&id];
        let count = counts.entry(role).or_insert(1);
        let mut name = role.clone();
        while !taken.insert(name.clone()) {
            *count += 1;
            name = format!("{role}_{count}");
        }
        names.insert(id, name);
    }
    names
}

/// The assembler gives each new name the lowest number that is still free. So the named ids must rise in the order of
/// their first mention, and no number below them may be unused. This finds the longest such sequence.
fn nameable(module: &Module, roles: &IdNames) -> Vec<Id> {
    let mut seen = FxHashSet::default();
    let mut ids = Vec::new();
    for instruction in &module.instructions {
        let mentioned = instruction.ty.into_iter().chain(instruction.id).chain(instruction.used_ids());
        ids.extend(mentioned.filter(|&id| seen.insert(id)));
    }
    let first_unused = (1..).find(|id| !seen.contains(id)).unwrap_or(Id::MAX);
    ids.retain(|id| (1..first_unused).contains(id) && roles.contains_key(id));
    longest_rising(&ids)
}

/// The longest increasing subsequence, by patience sorting.
fn longest_rising(ids: &[Id]) -> Vec<Id> {
    // For each length, the lowest id at which a rising sequence of that length ends.
    let mut ends: Vec<Id> = Vec::new();
    let mut before = FxHashMap::default();
    for &id in ids {
        let length = ends.partition_point(|&end| end < id);
        before.insert(id, ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = id,
            None => ends.push(id),
        }
    }
    let mut sequence: Vec<Id> = std::iter::successors(ends.last().copied(), |id| before[id]).collect();
    sequence.reverse();
    sequence
}

/// What each id is for. Several may share a role. Each step overrules those before it.
fn roles(module: &Module) -> IdNames {
    let mut roles = IdNames::default();
    for instruction in &module.instructions {
        if let (Some(id), Some(role)) = (instruction.id, role_by_definition(instruction, &roles)) {
            roles.insert(id, identifier(&role));
        }
    }
    add_targets_of_branches(module, &mut roles);
    add_parts_of_constructs(module, &mut roles);
    for instruction in &module.instructions {
        if let Some(entry) = OpEntryPoint::of(instruction) {
            roles.insert(entry.function, "main".to_owned());
        }
        if let Some(decoration) = OpDecorate::of(instruction)
            && decoration.is(Decoration::BuiltIn)
            && decoration.member.is_none()
            && let Some(built_in) = decoration.value.and_then(BuiltIn::from_u32)
        {
            roles.insert(decoration.target, format!("gl_{built_in:?}"));
        }
        if instruction.op == Op::Name
            && let Some([target]) = instruction.leading()
            && let name = identifier(&instruction.first_text())
            && starts_with_letter(&name)
        {
            roles.insert(target, name);
        }
    }
    roles
}

fn role_by_definition(instruction: &Instruction, roles: &IdNames) -> Option<String> {
    let ty = instruction.ty.and_then(|ty| roles.get(&ty)).map_or("value", String::as_str);
    Some(match instruction.op {
        _ if instruction.is_type() => type_name(instruction, roles)?,
        Op::ExtInstImport => "import".to_owned(),
        Op::String => "text".to_owned(),
        Op::ConstantTrue => "true".to_owned(),
        Op::ConstantFalse => "false".to_owned(),
        Op::Constant => format!("{ty}_{}", constant_value(OpConstant::of(instruction)?, ty)),
        Op::ConstantNull => format!("{ty}_null"),
        Op::ConstantComposite => format!("{ty}_const"),
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => format!("{ty}_spec"),
        Op::Undef => format!("{ty}_undef"),
        Op::Variable => class_name(OpVariable::of(instruction)?.class)?,
        Op::Function => "func".to_owned(),
        Op::FunctionParameter => "param".to_owned(),
        Op::Label => "block".to_owned(),
        _ => return None,
    })
}

/// A name that starts with a digit might be taken for a number.
fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
}

fn type_name(ty: &Instruction, roles: &IdNames) -> Option<String> {
    let name_of = |id: Id| roles.get(&id).map_or("type", String::as_str);
    Some(match ty.op {
        Op::TypeInt => {
            let OpTypeInt { width, signedness } = OpTypeInt::of(ty)?;
            let sign = if signedness == 0 { "u" } else { "" };
            if width == 32 { format!("{sign}int") } else { format!("{sign}int{width}") }
        }
        Op::TypeFloat => match OpTypeNumber::of(ty)?.width {
            32 => "float".to_owned(),
            64 => "double".to_owned(),
            width => format!("float{width}"),
        },
        Op::TypeVector | Op::TypeMatrix => {
            let OpTypeVector { element, count } = OpTypeVector::of(ty)?;
            format!("{}{count}{}", if ty.op == Op::TypeVector { "v" } else { "mat" }, name_of(element))
        }
        Op::TypeArray | Op::TypeRuntimeArray => format!("arr_{}", name_of(OpTypeArray::of(ty)?.element)),
        Op::TypePointer => {
            let OpTypePointer { class, pointee } = OpTypePointer::of(ty)?;
            format!("ptr_{}_{}", class_name(class)?, name_of(pointee?))
        }
        Op::TypeFunction => "fn_type".to_owned(),
        op => grammar::name(op).strip_prefix("Type")?.to_lowercase(),
    })
}

fn class_name(class: u32) -> Option<String> {
    Some(match StorageClass::from_u32(class)? {
        StorageClass::Input => "in".to_owned(),
        StorageClass::Output => "out".to_owned(),
        StorageClass::Function => "local".to_owned(),
        StorageClass::Workgroup => "shared".to_owned(),
        StorageClass::StorageBuffer => "buffer".to_owned(),
        StorageClass::UniformConstant => "resource".to_owned(),
        StorageClass::PushConstant => "push".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    })
}

/// As `spirv-dis` writes it in a name: -1.5 is `n1_5`.
fn constant_value(constant: OpConstant, type_name: &str) -> String {
    let bits = u64::from(constant.high_word.unwrap_or(0)) << 32 | u64::from(constant.low_word);
    let value = match type_name {
        "float" => format!("{:?}", f32::from_bits(constant.low_word)),
        "double" => format!("{:?}", f64::from_bits(bits)),
        "int64" => bits.cast_signed().to_string(),
        _ if type_name.starts_with("int") => constant.low_word.cast_signed().to_string(),
        _ if type_name.starts_with("uint") => bits.to_string(),
        _ => format!("{bits:#x}"),
    };
    value.trim_end_matches(".0").replace('-', "n")
}

fn add_targets_of_branches(module: &Module, roles: &mut IdNames) {
    let mut previous = Op::Nop;
    for instruction in &module.instructions {
        if let Some(branch) = OpBranchConditional::of(instruction) {
            let [if_true, if_false] = if previous == Op::SelectionMerge { ["then", "else"] } else { ["body", "body"] };
            roles.insert(branch.if_false, if_false.to_owned());
            roles.insert(branch.if_true, if_true.to_owned());
        }
        if let Some(switch) = OpSwitch::of(instruction) {
            for target in instruction.used_ids().filter(|&id| id != switch.selector) {
                roles.insert(target, if target == switch.default { "default" } else { "case" }.to_owned());
            }
        }
        previous = instruction.op;
    }
}

/// A header comes before its merge block, so a block that ends one construct and heads a loop is named for the loop.
fn add_parts_of_constructs(module: &Module, roles: &mut IdNames) {
    let mut block = None;
    for instruction in &module.instructions {
        match (instruction.op, instruction.id) {
            (Op::Function, _) => block = None,
            (Op::Label, Some(label)) => {
                if block.is_none() {
                    roles.insert(label, "entry".to_owned());
                }
                block = Some(label);
            }
            _ => {}
        }
        if let Some(OpMerge { merge }) = OpMerge::of(instruction) {
            roles.insert(merge, "merge".to_owned());
        }
        if let (Some(header), Some(parts)) = (block, OpLoopMerge::of(instruction)) {
            roles.insert(parts.continue_target, "continue".to_owned());
            roles.insert(header, "loop".to_owned());
        }
    }
}

/// Only letters, digits and underscores may stand in a name.
fn identifier(text: &str) -> String {
    text.chars().take(MAX_NAME_BYTES).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}
