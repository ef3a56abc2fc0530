//! The decorations of a module, with groups resolved.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

use crate::analysis::definitions::words_of;
use crate::module::view::OpDecorate;
use crate::module::{Id, Instruction};

#[derive(Clone, Copy, Debug)]
struct Applied {
    decoration: u32,
    /// The first parameter, or 0 where there is none.
    parameter: u32,
}

/// By an id and perhaps a member of it. Of two decorations of one kind, the first counts.
#[derive(Debug, Default)]
pub struct Decorations(FxHashMap<(Id, Option<u32>), SmallVec<[Applied; 3]>>);

impl Decorations {
    pub fn of(instructions: &[Instruction]) -> Self {
        let mut all = Self::default();
        for instruction in instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            if let Some(OpDecorate { target, member, decoration, value }) = OpDecorate::of(instruction) {
                all.add(target, member, Applied { decoration, parameter: value.unwrap_or(0) });
            } else if matches!(instruction.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
                all.add_group(instruction);
            }
        }
        all
    }

    fn add(&mut self, id: Id, member: Option<u32>, new: Applied) {
        let applied = self.0.entry((id, member)).or_default();
        if Decoration::from_u32(new.decoration).is_some() && applied.iter().all(|old| old.decoration != new.decoration)
        {
            applied.push(new);
        }
    }

    fn add_group(&mut self, instruction: &Instruction) {
        let [group, ref targets @ ..] = words_of(instruction)[..] else { return };
        let of_group = self.0.get(&(group, None)).cloned().unwrap_or_default();
        for target in targets.chunks_exact(if instruction.op == Op::GroupDecorate { 1 } else { 2 }) {
            of_group.iter().for_each(|each| self.add(target[0], target.get(1).copied(), *each));
        }
    }

    /// The first parameter of a decoration of an id or its member, or 0 if it takes none.
    pub fn find(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        Some(self.0.get(&(id, member))?.iter().find(|each| each.decoration == decoration as u32)?.parameter)
    }

    pub fn all(&self, id: Id, member: Option<u32>) -> impl Iterator<Item = Decoration> {
        self.0.get(&(id, member)).into_iter().flatten().filter_map(|each| Decoration::from_u32(each.decoration))
    }

    pub fn parameter(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.find(id, None, decoration)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.parameter(id, decoration).is_some()
    }
}
