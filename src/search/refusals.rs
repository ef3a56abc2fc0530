//! The edits that the gates have refused.
//!
//! A refusal costs no run, so a refused edit is offered again whenever the module has changed. But a validation for
//! each of hundreds, after every success, takes longer than the runs do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::batches::EditPrior;
use super::tuning::TUNING;

/// The keys of the edits, by their class.
#[derive(Clone, Default)]
pub struct Refusals(FxHashMap<u64, FxHashSet<u64>>);

impl Refusals {
    pub fn add(&mut self, edit: &EditPrior) {
        self.0.entry(edit.class).or_default().insert(edit.key);
    }

    /// Whether it is one of so many refused edits of its class that a sample has to stand for them.
    pub fn is_one_of_many(&self, edit: &EditPrior) -> bool {
        self.0.get(&edit.class).is_some_and(|keys| keys.len() > TUNING.sample && keys.contains(&edit.key))
    }

    /// If an edit that was refused has succeeded after all, so may the others of its class.
    pub fn note_success(&mut self, edit: &EditPrior) {
        if self.is_one_of_many(edit) {
            self.0.remove(&edit.class);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(key: usize) -> EditPrior {
        EditPrior { key: key as u64, kind: "any", class: 0, chance: 0.5 }
    }

    fn refusals_of(count: usize) -> Refusals {
        let mut refusals = Refusals::default();
        (0..count).for_each(|key| refusals.add(&edit(key)));
        refusals
    }

    #[test]
    fn few_refused_edits_stay_open() {
        assert!(!refusals_of(TUNING.sample).is_one_of_many(&edit(0)));
    }

    #[test]
    fn many_are_closed_until_one_of_them_succeeds() {
        let (mut refusals, untried) = (refusals_of(TUNING.sample + 1), edit(1000));
        assert!(!refusals.is_one_of_many(&untried));
        refusals.note_success(&untried);
        assert!(refusals.is_one_of_many(&edit(0)));
        refusals.note_success(&edit(1));
        assert!(!refusals.is_one_of_many(&edit(0)));
    }
}
