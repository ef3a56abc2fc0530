//! Which instructions mention each result.

use rustc_hash::FxHashSet;

use super::definitions::Definitions;
use crate::module::{Id, Instruction, InstructionIndex, indexed};

pub struct Uses {
    /// `users[starts[d]..starts[d + 1]]` mention the result of instruction `d`.
    users: Vec<InstructionIndex>,
    starts: Vec<u32>,
    /// Ids that are mentioned but not defined.
    pub dangling: FxHashSet<Id>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    definition: InstructionIndex,
    user: InstructionIndex,
}

impl Uses {
    pub fn new(instructions: &[Instruction], definitions: &Definitions) -> Self {
        let mut dangling = FxHashSet::default();
        let mut mentions = Vec::new();
        for (user, instruction) in indexed(instructions) {
            for id in instruction.mentions() {
                match definitions.index_of(id) {
                    Some(definition) => mentions.push(Mention { definition, user }),
                    None => _ = dangling.insert(id),
                }
            }
        }
        mentions.sort_unstable();
        mentions.dedup();

        let mut starts = vec![0; instructions.len() + 1];
        for mention in &mentions {
            starts[mention.definition.next()] += 1;
        }
        for position in 0..instructions.len() {
            starts[position + 1] += starts[position];
        }
        Self { users: mentions.iter().map(|mention| mention.user).collect(), starts, dangling }
    }

    /// In the order of the module.
    pub fn of(&self, definition: InstructionIndex) -> &[InstructionIndex] {
        &self.users[self.starts[definition] as usize..self.starts[definition.next()] as usize]
    }
}
