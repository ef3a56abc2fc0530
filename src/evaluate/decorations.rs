//! The decorations of a module, with groups resolved.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

use crate::module::{Id, Module};

#[derive(Clone, Copy)]
struct Applied {
    decoration: u32,
    /// The first parameter, or 0 where there is none.
    parameter: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DecorationTarget {
    id: Id,
    member: Option<u32>,
}

#[derive(Default)]
pub struct Decorations(FxHashMap<DecorationTarget, SmallVec<[Applied; 3]>>);

impl Decorations {
    pub fn of(module: &Module) -> Self {
        let mut all = Self::default();
        for instruction in module.instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            if !matches!(
                instruction.op,
                Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate
            ) {
                continue;
            }
            let words: SmallVec<[u32; 4]> = instruction.operand_words().collect();
            match (instruction.op, words.as_slice()) {
                (Op::Decorate, &[id, decoration, ref parameters @ ..]) => all.add(id, None, decoration, parameters),
                (Op::MemberDecorate, &[id, member, decoration, ref parameters @ ..]) => {
                    all.add(id, Some(member), decoration, parameters);
                }
                (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                    for &id in targets {
                        all.add_group(id, None, group);
                    }
                }
                (Op::GroupMemberDecorate, &[group, ref targets @ ..]) => {
                    for &[id, member] in targets.as_chunks().0 {
                        all.add_group(id, Some(member), group);
                    }
                }
                _ => {}
            }
        }
        all
    }

    fn add(&mut self, id: Id, member: Option<u32>, decoration: u32, parameters: &[u32]) {
        let applied = self.0.entry(DecorationTarget { id, member }).or_default();
        if Decoration::from_u32(decoration).is_some() && applied.iter().all(|each| each.decoration != decoration) {
            applied.push(Applied { decoration, parameter: parameters.first().copied().unwrap_or(0) });
        }
    }

    fn add_group(&mut self, id: Id, member: Option<u32>, group: Id) {
        for each in self.0.get(&DecorationTarget { id: group, member: None }).cloned().unwrap_or_default() {
            self.add(id, member, each.decoration, &[each.parameter]);
        }
    }

    fn find(&self, target: DecorationTarget, decoration: Decoration) -> Option<u32> {
        let applied = self.0.get(&target)?.iter().find(|each| each.decoration == decoration as u32)?;
        Some(applied.parameter)
    }

    pub fn parameter(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.find(DecorationTarget { id, member: None }, decoration)
    }

    pub fn member_parameter(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.find(DecorationTarget { id, member: Some(member) }, decoration)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.parameter(id, decoration).is_some()
    }

    pub fn member_has(&self, id: Id, member: u32, decoration: Decoration) -> bool {
        self.member_parameter(id, member, decoration).is_some()
    }
}
