//! The units of a module, what a set of them needs, and the cut that leaves only that.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::buffers::Buffers;
use super::definedness::needed_to_be_defined;
use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Rules};
use crate::module::view::OpEntryPoint;
use crate::module::{Form, Id, Instruction, InstructionIndex, PerInstruction};
use crate::passes::counters::loop_counted_by;

/// The search knows no SPIR-V, so a unit reaches it as a plain number: the index of its instruction.
pub type Unit = u32;

pub fn unit_at(at: InstructionIndex) -> Unit {
    at.get() as Unit
}

pub fn place_of(unit: Unit) -> InstructionIndex {
    InstructionIndex::new(unit as usize)
}

/// What happens at the edge between what is kept and what is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutStyle {
    /// Lost operands are read from a buffer and unused results written to one, so no optimizer can drop anything.
    Alive,
    /// Unused results are written, and lost operands get plain stand-ins.
    Written,
    Plain,
}

pub struct Units {
    /// In the order of execution: a call comes just before the code of its callee.
    pub order: Vec<Unit>,
    is_unit: PerInstruction<bool>,
    /// For each function, the entry point or call that brings it in.
    anchors: FxHashMap<Id, InstructionIndex>,
}

impl Units {
    pub fn new(module: &Analysis, rules: &Rules) -> Self {
        let entries = module.entry_points().map(|(at, _)| at);
        let functions = module.functions.iter().map(|function| function.range.start);
        let undecoded = module.global_instructions().filter(|(_, each)| each.form != Form::Known).map(|(at, _)| at);
        let mut pending: Vec<InstructionIndex> = entries.chain(functions).chain(undecoded).collect();
        pending.reverse();

        let mut units = Self {
            order: Vec::new(),
            is_unit: PerInstruction::filled(false, module.whole().len()),
            anchors: FxHashMap::default(),
        };
        while let Some(at) = pending.pop() {
            let instruction = &module[at];
            let entered = entered_function(module, instruction).filter(|new| !units.anchors.contains_key(&new.id));
            // A function that is called goes with its call.
            let has_other_anchor = instruction.op == Op::Function && entered.is_none();
            if !has_other_anchor && may_be_cut(module, rules, instruction) {
                units.order.push(unit_at(at));
                units.is_unit[at] = true;
            }
            if let Some(function) = entered {
                units.anchors.insert(function.id, at);
                pending.extend(units_of(module, function).into_iter().rev());
            }
        }
        units
    }

    /// For each instruction, whether it stays when `chosen` and all that they cannot do without are kept.
    pub fn closure(
        &self,
        module: &Analysis,
        rules: &Rules,
        chosen: impl Iterator<Item = Unit>,
        style: CutStyle,
    ) -> Vec<bool> {
        let mut stays: Vec<bool> = self.is_unit.iter().map(|is_unit| !is_unit).collect();
        let mut pending: Vec<InstructionIndex> = chosen.map(place_of).collect();
        let is_irreplaceable = |ty: Id| {
            let is_handle = !module.allows_null(ty) || module.is_pointer(ty);
            !rules.has_stand_in(module, ty) || (style == CutStyle::Alive && is_handle)
        };
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut stays[at], true) {
                continue;
            }
            if let Some(function) = module.function_at(at) {
                pending.extend(self.anchors.get(&function.id));
                let root = function.block_at(at).and_then(|block| block.root);
                pending.extend(root.map(|root| function[root].range.start));
            }
            pending.extend(companions(module, unit_at(at)).map(place_of));
            if rules.restrictions.no_undefined {
                pending.extend(needed_to_be_defined(module, at));
            }
            let operands = module[at].used_ids().filter_map(|id| module.index_of(id));
            pending.extend(operands.filter(|used| !stays[*used] && module[*used].ty.is_some_and(is_irreplaceable)));
        }
        if let Some((first, _)) = module.entry_points().next()
            && !module.entry_points().any(|(at, _)| stays[at])
        {
            stays[first] = true;
        }
        stays
    }

    /// Stages the cut that `closure` described.
    pub fn cut(&self, draft: &mut Draft, mut stays: Vec<bool>, style: CutStyle) {
        let module = draft.base;
        assert_eq!(stays.len(), module.whole().len(), "the closure is that of this module");
        let mut buffers = Buffers::new(module);
        for at in module.globals.iter().filter(|at| !stays[**at]) {
            draft.delete(*at);
        }
        for function in &module.functions {
            let is_cut = |at: InstructionIndex| self.is_unit[at] && !stays[at];
            let has_lost_anchor = self.anchors.get(&function.id).is_some_and(|anchor| is_cut(*anchor));
            if has_lost_anchor && module.users(function.id).all(|(at, _)| is_cut(at) || function.range.contains(at)) {
                draft.delete_all(function.range);
                continue;
            }
            straighten(draft, function, &mut stays);
            for at in function.blocks.iter().flat_map(|block| module.body(block)).filter(|at| !stays[*at]) {
                draft.delete(at);
                if let Some(value) = module[at].typed_id()
                    && let Some(constant) = draft.traced_constant(value)
                {
                    draft.replace_uses(value.id, constant);
                }
            }
            if style != CutStyle::Plain {
                buffers.connect(draft, function, &stays, style == CutStyle::Alive);
            }
        }
    }
}

/// The units that are kept with this one, though it would be valid without them.
///
/// A tool knows a counted loop by its counter, its test and its step together. The step comes last, so it brings the
/// others, and the whole loop costs one find.
pub fn companions(module: &Analysis, unit: Unit) -> impl Iterator<Item = Unit> {
    loop_counted_by(module, place_of(unit)).into_iter().flatten().map(unit_at)
}

fn entered_function<'a>(module: &'a Analysis, instruction: &Instruction) -> Option<&'a Function> {
    match instruction.op {
        Op::EntryPoint => module.function(OpEntryPoint::of(instruction)?.function),
        Op::Function => module.function(instruction.id?),
        _ => module.callee(instruction),
    }
}

fn may_be_cut(module: &Analysis, rules: &Rules, instruction: &Instruction) -> bool {
    let is_held =
        instruction.typed_id().is_some_and(|value| rules.is_pinned(value.id) && !module.allows_undef(value.ty));
    !(is_held || rules.is_frozen(instruction) || rules.is_chosen_entry(instruction))
}

fn units_of(module: &Analysis, function: &Function) -> Vec<InstructionIndex> {
    let mut units = Vec::new();
    for block in function.in_order() {
        if block.starts_dead_code() {
            units.push(block.range.start);
        }
        // A loop holds its header's instructions, and a selection follows them.
        let construct = function.construct_end(block).and(block.merge_instruction);
        if block.is_loop_header() {
            units.extend(construct.into_iter().chain(module.body(block)));
        } else {
            units.extend(module.body(block).chain(construct));
        }
        let jumps_elsewhere = function.next_block(block).is_some_and(|next| block.successors[..] != [next.index]);
        if jumps_elsewhere && block.parent.is_none() && block.merge.is_none() {
            units.extend(block.terminator);
        }
    }
    units
}

/// Takes out the control flow that is not kept, and notes in `stays` which terminators went with it.
fn straighten(draft: &mut Draft, function: &Function, stays: &mut [bool]) {
    for block in &function.blocks {
        if !stays[block.range.start] {
            draft.abandon(block.label);
        }
        let Some(end) = block.terminator else { continue };
        if block.merge_instruction.is_some_and(|at| !stays[at]) {
            draft.dissolve(function, block);
        } else if !stays[end] {
            draft.fall_through(function, block);
        }
        let header = if block.merge.is_some() { Some(block) } else { function.parent(block) };
        if header.and_then(|header| header.merge_instruction).is_some_and(|at| !stays[at]) {
            stays[end] = false;
        }
    }
}
