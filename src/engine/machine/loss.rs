//! What an edit takes from a module, so that one no can stand for the edits that take the same and more.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::Op;

use crate::analysis::Analysis;
use crate::module::{Id, Instruction, Module, Serial};

pub struct Loss {
    changes: FxHashMap<Serial, Alteration>,
    /// The edit brings in something other than a stand-in, which may make up for what it takes.
    has_gain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alteration {
    /// The instruction is gone, and its users have this in its place.
    Removed(Substitute),
    /// It has other words, of which this is the hash.
    Rewritten(u64),
    /// It is a branch, phi or interface list and has other words, as happens when something else goes.
    Mended(u64),
}

/// What stands in for a result that is gone. Each leaves a failure less to work with than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Substitute {
    Other,
    Zero,
    Undefined,
    /// No user is left.
    Nobody,
}

impl Alteration {
    fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Removed(mine), Self::Removed(theirs)) => mine >= theirs,
            (Self::Removed(substitute), Self::Rewritten(_) | Self::Mended(_)) => substitute >= Substitute::Undefined,
            (Self::Rewritten(_) | Self::Mended(_), _) => self == other,
        }
    }
}

/// A module before and after an edit that keeps its ids.
struct Comparison<'a> {
    before: &'a Analysis,
    after: FxHashMap<Serial, &'a Instruction>,
    definitions_after: FxHashMap<Id, &'a Instruction>,
    /// For each id that a user no longer has, what the first such user has in its place.
    substitutes: FxHashMap<Id, Id>,
}

impl Loss {
    pub fn between(before: &Analysis, after: &Module) -> Self {
        let mut comparison = Comparison {
            before,
            after: after.instructions.iter().map(|each| (each.serial, each)).collect(),
            definitions_after: after.instructions.iter().filter_map(|each| Some((each.id?, each))).collect(),
            substitutes: FxHashMap::default(),
        };
        comparison.find_substitutes();
        let altered = before.instructions().filter_map(|(_, old)| Some((old.serial, comparison.alteration(old)?)));
        let is_gain = |new: &Instruction| new.is_new() && !new.is_constant_or_undef() && !new.is_terminator();
        let has_gain =
            after.instructions.iter().any(is_gain) || after.header.version() != before.module.header.version();
        Self { changes: altered.collect(), has_gain }
    }

    /// Whether the instruction is gone, and nothing defined has taken its place.
    pub fn destroys(&self, instruction: Serial) -> bool {
        self.changes.get(&instruction).is_some_and(|change| change.covers(Alteration::Removed(Substitute::Undefined)))
    }

    pub fn removes(&self, instruction: Serial) -> bool {
        matches!(self.changes.get(&instruction), Some(Alteration::Removed(_)))
    }

    /// Whether this takes all that `other` takes, so that a failure which does not survive that will hardly survive this.
    pub fn covers(&self, other: &Self) -> bool {
        if self.has_gain || other.has_gain || other.changes.is_empty() {
            return false;
        }
        let takes_it_too = |(serial, theirs): (&Serial, &Alteration)| {
            self.changes.get(serial).is_some_and(|mine| mine.covers(*theirs))
        };
        // A forwarded value, say, makes up for the store that is gone.
        let may_make_up = |(serial, mine): (&Serial, &Alteration)| {
            matches!(mine, Alteration::Removed(Substitute::Other) | Alteration::Rewritten(_))
                && !other.changes.contains_key(serial)
        };
        other.changes.iter().all(takes_it_too) && !self.changes.iter().any(may_make_up)
    }
}

impl Comparison<'_> {
    fn alteration(&self, old: &Instruction) -> Option<Alteration> {
        let Some(new) = self.after.get(&old.serial) else {
            return Some(Alteration::Removed(old.id.map_or(Substitute::Nobody, |id| self.substitute(id))));
        };
        if new.op == Op::Undef && old.op != Op::Undef {
            return Some(Alteration::Removed(Substitute::Undefined));
        }
        // A user that merely got a stand-in has not changed in itself.
        let is_lost = |word: u32| self.before.index_of(word).is_some() && !self.definitions_after.contains_key(&word);
        let is_same = old.word_count() == new.word_count()
            && old.words().zip(new.words()).all(|(before, after)| before == after || is_lost(before));
        if is_same {
            return None;
        }
        let hash = FxBuildHasher.hash_one(Vec::from_iter(new.words()));
        let is_mended = old.is_terminator() || matches!(old.op, Op::Phi | Op::EntryPoint);
        Some(if is_mended { Alteration::Mended(hash) } else { Alteration::Rewritten(hash) })
    }

    /// One walk finds them all, since a phi may be the user of thousands.
    fn find_substitutes(&mut self) {
        for (_, user) in self.before.instructions() {
            let Some(survivor) = self.after.get(&user.serial) else { continue };
            if survivor.op == user.op && survivor.word_count() == user.word_count() {
                for (old, new) in user.needs().zip(survivor.needs()).filter(|(old, new)| old != new) {
                    self.substitutes.entry(old).or_insert(new);
                }
            }
        }
    }

    fn substitute(&self, lost: Id) -> Substitute {
        let Some(substitute) = self.substitutes.get(&lost) else { return Substitute::Nobody };
        match self.definitions_after.get(substitute) {
            Some(definition) if definition.op == Op::Undef => Substitute::Undefined,
            Some(definition) if definition.op == Op::ConstantNull && self.before.is_local(lost) => Substitute::Zero,
            _ => Substitute::Other,
        }
    }
}
