//! Cuts a module down to a chosen set of units, for the binary reduction.
//!
//! A unit is named by the index of an instruction. It is an entry point, an uncalled function, a construct (by its
//! merge instruction), an unstructured branch, a stretch of dead code (by its label), or an instruction in a block.
//! Any set of units gives a module, since a construct that is left out is straightened and not deleted.

mod ports;
mod relevance;

pub use relevance::{ids_named_in, rank};

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Draft, Rules};
use crate::module::{Form, Id};
use ports::Ports;

/// What happens at the edge between what is kept and what is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Lost operands are read from a buffer and unused results written to one, so no optimizer can drop anything.
    Alive,
    /// Unused results are written, and lost operands get plain stand-ins.
    Written,
    Plain,
}

pub struct Units {
    /// In the order of execution: a call comes just before the code of its callee.
    pub order: Vec<u32>,
    is_unit: Vec<bool>,
    /// For each function, the entry point or call that brings it in.
    anchors: FxHashMap<Id, usize>,
}

impl Units {
    pub fn new(module: &Analysis, rules: &Rules) -> Self {
        let entries = module.globals_of(Op::EntryPoint).map(|(at, _)| at);
        let functions = module.functions.iter().map(|function| function.range.start);
        let undecoded = module.global_instructions().filter(|(_, each)| each.form != Form::Known).map(|(at, _)| at);
        let mut pending: Vec<usize> = entries.chain(functions).chain(undecoded).collect();
        pending.reverse();

        let mut units = Self {
            order: Vec::new(),
            is_unit: vec![false; module.module.instructions.len()],
            anchors: FxHashMap::default(),
        };
        while let Some(at) = pending.pop() {
            let instruction = &module[at];
            let entered = match instruction.op {
                Op::EntryPoint => Some(instruction.word(1)),
                Op::FunctionCall => Some(instruction.word(0)),
                _ => instruction.id.filter(|_| instruction.op == Op::Function),
            };
            let entered =
                entered.and_then(|id| module.function(id)).filter(|function| !units.anchors.contains_key(&function.id));
            let is_held = instruction.result().is_some_and(|(id, ty)| rules.is_pinned(id) && !module.allows_undef(ty));
            if !rules.is_frozen(instruction) && !is_held && (entered.is_some() || instruction.op != Op::Function) {
                units.order.push(at as u32);
                units.is_unit[at] = true;
            }
            if let Some(function) = entered {
                units.anchors.insert(function.id, at);
                let first = pending.len();
                pending.extend(units_of(module, function));
                pending[first..].reverse();
            }
        }
        units
    }

    /// For each instruction, whether it stays when `chosen` and all that they cannot do without are kept.
    pub fn closure(
        &self,
        module: &Analysis,
        rules: &Rules,
        chosen: impl Iterator<Item = u32>,
        style: Style,
    ) -> Vec<bool> {
        let mut stays: Vec<bool> = self.is_unit.iter().map(|is_unit| !is_unit).collect();
        let mut pending: Vec<usize> = chosen.map(|unit| unit as usize).collect();
        let is_hard = |ty: Id| {
            let is_handle = !module.allows_null(ty) || module.is_pointer(ty);
            !rules.has_stand_in(module, ty) || (style == Style::Alive && is_handle)
        };
        while let Some(at) = pending.pop() {
            if std::mem::replace(&mut stays[at], true) {
                continue;
            }
            if let Some(function) = module.function_at(at) {
                pending.extend(self.anchors.get(&function.id));
                let root = function.block_at(at).and_then(|block| function.blocks[block].root);
                pending.extend(root.map(|root| function.blocks[root].range.start));
            }
            let operands = module[at].ids().filter_map(|(_, id)| module.index_of(id));
            pending.extend(operands.filter(|used| !stays[*used] && module[*used].ty.is_some_and(is_hard)));
        }
        let mut entries = module.globals_of(Op::EntryPoint).map(|(at, _)| at).peekable();
        if let Some(first) = entries.peek().copied().filter(|_| !entries.any(|at| stays[at])) {
            stays[first] = true;
        }
        stays
    }

    /// Stages the cut that `closure` described.
    pub fn cut(&self, draft: &mut Draft, mut stays: Vec<bool>, style: Style) {
        let module = draft.base;
        let mut ports = Ports::new(module);
        module.globals.iter().filter(|at| !stays[**at]).for_each(|at| draft.delete(*at));
        for function in &module.functions {
            let is_cut = |at: usize| self.is_unit[at] && !stays[at];
            let has_anchor = self.anchors.get(&function.id).is_some_and(|anchor| is_cut(*anchor));
            if has_anchor && module.users(function.id).all(|(at, _)| is_cut(at) || function.range.contains(&at)) {
                draft.delete_all(function.range.clone());
                continue;
            }
            straighten(draft, function, &mut stays);
            for block in &function.blocks {
                module.body(block).filter(|at| !stays[*at]).for_each(|at| draft.delete(at));
            }
            if style != Style::Plain {
                ports.connect(draft, function, &stays, style == Style::Alive);
            }
        }
    }
}

fn units_of(module: &Analysis, function: &Function) -> impl Iterator<Item = usize> {
    function.order.iter().flat_map(move |&index| {
        let block = &function.blocks[index];
        let dead_code = (index > 0 && block.root == Some(index)).then_some(block.range.start);
        let construct = block.merge_instruction.filter(|_| function.construct_end(index).is_some());
        let jumps_elsewhere = function.next_block(index).is_some_and(|next| block.successors[..] != [next]);
        let branch = block.terminator.filter(|_| block.parent.is_none() && block.merge.is_none() && jumps_elsewhere);
        // A loop holds its header's instructions, and a selection follows them.
        let (before, after) = if block.continue_target.is_some() { (construct, None) } else { (None, construct) };
        dead_code.into_iter().chain(before).chain(module.body(block)).chain(after).chain(branch)
    })
}

/// Takes out the control flow that is not kept, and notes in `stays` which terminators went with it.
fn straighten(draft: &mut Draft, function: &Function, stays: &mut [bool]) {
    for (index, block) in function.blocks.iter().enumerate() {
        if !stays[block.range.start] {
            draft.abandon(block.label);
        }
        let Some(end) = block.terminator else { continue };
        if block.merge_instruction.is_some_and(|at| !stays[at]) {
            draft.dissolve(function, index);
        } else if !stays[end] {
            draft.fall_through(function, index);
        }
        let owner = if block.merge.is_some() { Some(index) } else { block.parent };
        stays[end] &= owner.and_then(|header| function.blocks[header].merge_instruction).is_none_or(|at| stays[at]);
    }
}
