//! The phases that try the passes' edits: in batches, and at the end one by one.

use std::sync::Arc;

use super::gate::guarded;
use super::{Base, Gate, Halt, Machine, Phase, Probe};
use crate::edit::{Draft, Edit, Risk, Sweep};
use crate::engine::candidate::Candidate;
use crate::error::Error;
use crate::oracle::Validity;
use crate::passes::Stage;
use crate::search::{Batches, Item, Queue};

/// Less likely edits wait for the sweep, which has to try them anyway.
const FAIR_CHANCE: f64 = 0.14;
/// What is left of an edit's chance if it removes an instruction that seems needed.
const AGAINST_THE_EVIDENCE: f64 = 0.08;
/// A batch stops growing after this many modules have been built for it.
const MOST_BUILDS: usize = 40;
/// From this size on tools are so slow that a bold cut has to save a twentieth, or wait for the polish.
const LARGE: usize = 500_000;

#[derive(Default)]
pub struct Proposals {
    /// With the index of the pass.
    edits: Vec<(usize, Edit)>,
    items: Vec<Item>,
    panics: Vec<(usize, String)>,
}

#[derive(Clone, Copy)]
pub struct Tried {
    item: Item,
    /// The serial of the instruction that the edit removes.
    removes: Option<u32>,
}

/// Edits that apply together, by their index in the proposals, and the module that they give.
#[derive(Default)]
struct Batch {
    edits: Vec<usize>,
    built: Option<(Candidate, Validity)>,
}

enum Attempt {
    Joined,
    /// Every new edit conflicts with the batch, or does not apply.
    Blocked,
    Refused,
}

impl Machine {
    fn is_early(&self) -> bool {
        matches!(self.phase, Phase::Anonymize | Phase::Bold)
    }

    fn proposals<'a>(&mut self, base: &'a Base) -> &'a Proposals {
        let proposals = base.proposals[usize::from(!self.is_early())].get_or_init(|| {
            let module = &base.analysis;
            let mut all = Proposals::default();
            let is_wanted = |stage| !self.is_early() || matches!(stage, Stage::Anonymize | Stage::Bold);
            for (index, pass) in self
                .settings
                .passes
                .iter()
                .enumerate()
                .filter(|(index, pass)| !self.skipped[*index] && is_wanted(pass.stage))
            {
                match guarded(|| (pass.propose)(module)) {
                    Ok(edits) => all.edits.extend(edits.into_iter().map(|edit| (index, edit))),
                    Err(message) => all.panics.push((index, message)),
                }
            }
            let is_frozen = |edit: &Edit| {
                module.module.instructions.get(edit.site.at).is_some_and(|site| self.rules.is_frozen(site))
            };
            let mut keys = rustc_hash::FxHashSet::default();
            all.edits.retain(|(_, edit)| {
                self.can_judge(edit.kind.risk) && !is_frozen(edit) && keys.insert(edit.key(module))
            });
            let item = |(_, edit): &(usize, Edit)| Item {
                key: edit.key(module),
                kind: edit.kind.name,
                chance: edit.chance.into(),
            };
            all.items = all.edits.iter().map(item).collect();
            all
        });
        proposals.panics.iter().for_each(|(pass, message)| self.skip_broken(*pass, message.clone()));
        proposals
    }

    fn removed_serial(&self, edit: &Edit) -> Option<u32> {
        edit.removes_site.then(|| self.base.analysis[edit.site.at].serial)
    }

    /// The proposals, with chances that allow for what is known of their sites.
    fn rated(&self, proposals: &Proposals) -> Vec<Item> {
        let mut items = proposals.items.clone();
        for (item, (_, edit)) in items.iter_mut().zip(&proposals.edits) {
            if self.removed_serial(edit).is_some_and(|serial| self.memory.needed.contains(&serial)) {
                item.chance *= AGAINST_THE_EVIDENCE;
            }
        }
        Batches::allow_for_crowds(&mut items);
        items
    }

    pub(super) fn next_batch(&mut self, gate: Gate) -> Result<Option<Probe>, Halt> {
        let base = Arc::clone(&self.base);
        let proposals = self.proposals(&base);
        let items = self.rated(proposals);
        loop {
            let is_open = |index: usize| {
                let (pass, _) = proposals.edits[index];
                let is_due = match self.phase {
                    Phase::Anonymize => true,
                    Phase::Bold => self.settings.passes[pass].stage == Stage::Bold,
                    Phase::Last => self.settings.passes[pass].stage == Stage::Last,
                    _ => self.settings.passes[pass].stage != Stage::Last,
                };
                is_due && !self.skipped[pass] && !self.memory.spent.contains(&items[index].key)
            };
            let queue = self.memory.batches.queue(&items, is_open, if self.is_early() { 0.0 } else { FAIR_CHANCE });
            if queue.items.is_empty() {
                return Ok(None);
            }
            let (batch, product) = self.fill(&queue, proposals, gate)?;
            if let Some(probe) = self.probe_of(batch, queue.chance(product), proposals, &items) {
                return Ok(Some(probe));
            }
        }
    }

    /// Takes edits from the queue while there is room, and finds by halving those that the gate refuses.
    fn fill(&mut self, queue: &Queue, proposals: &Proposals, gate: Gate) -> Result<(Batch, f64), Halt> {
        let is_guess = |index: usize| proposals.edits[index].1.kind.risk == Risk::Guess;
        let (mut batch, mut product, mut builds) = (Batch::default(), 1.0, 0);
        let mut waiting = &queue.items[..];
        let mut groups: Vec<&[(usize, f64)]> = Vec::new();
        while batch.edits.is_empty() || builds < MOST_BUILDS {
            if groups.is_empty() {
                // Most guesses are invalid, so each is a group of its own.
                let mut hoped = product;
                let fits = |(place, (index, chance)): &(usize, &(usize, f64))| {
                    hoped *= chance;
                    let may_share = *place == 0 || !(is_guess(*index) || is_guess(waiting[0].0));
                    may_share && (queue.has_room(hoped) || (*place == 0 && batch.edits.is_empty()))
                };
                let count = waiting.iter().enumerate().take_while(fits).count();
                groups.extend(waiting.split_off(..count).filter(|group| !group.is_empty()));
            }
            let Some(group) = groups.pop() else { break };
            let before = batch.edits.len();
            builds += 1;
            match self.extend(&mut batch, group, Sweep::Thorough, proposals, gate)? {
                Attempt::Joined => {
                    let mut joined = batch.edits[before..].iter().peekable();
                    product *= group
                        .iter()
                        .filter(|(index, _)| joined.next_if_eq(&index).is_some())
                        .map(|(_, chance)| chance)
                        .product::<f64>();
                }
                Attempt::Blocked if before > 0 => {}
                Attempt::Refused if group.len() > 1 => {
                    let (first, second) = group.split_at(group.len() / 2);
                    groups.extend([second, first]);
                }
                _ => self.memory.spent.extend(group.iter().map(|(index, _)| proposals.items[*index].key)),
            }
        }
        Ok((batch, product))
    }

    pub(super) fn next_single(&mut self, gate: Gate) -> Result<Option<Probe>, Halt> {
        let base = Arc::clone(&self.base);
        let proposals = self.proposals(&base);
        let items = self.rated(proposals);
        for single in self.memory.batches.singles(&items, |index| !self.memory.spent.contains(&items[index].key)) {
            self.memory.spent.insert(items[single.0].key);
            // If the sparing version fails, so would the thorough one; if it works, the polish sweeps up.
            for sweep in [Sweep::Sparing, Sweep::Thorough] {
                let mut batch = Batch::default();
                if !self.skipped[proposals.edits[single.0].0] {
                    self.extend(&mut batch, &[single], sweep, proposals, gate)?;
                }
                if let Some(probe) = self.probe_of(batch, single.1, proposals, &items) {
                    return Ok(Some(probe));
                }
            }
        }
        Ok(None)
    }

    /// Adds to the batch those edits of `group` that apply, if the result is smaller still and passes the gate.
    fn extend(
        &mut self,
        batch: &mut Batch,
        group: &[(usize, f64)],
        sweep: Sweep,
        proposals: &Proposals,
        gate: Gate,
    ) -> Result<Attempt, Halt> {
        gate(None)?;
        let pass = proposals.edits[group[0].0].0;
        let build = || {
            let mut draft = Draft::new(&self.base.analysis, &self.rules);
            let all = batch.edits.iter().chain(group.iter().map(|(index, _)| index));
            let applied: Vec<usize> = all.copied().filter(|index| draft.apply(&proposals.edits[*index].1)).collect();
            (applied.len() > batch.edits.len()).then(|| (applied, self.within_rules(draft.finish(sweep))))
        };
        let (applied, candidate) = match guarded(build) {
            Ok(Some(built)) => built,
            Ok(None) => return Ok(Attempt::Blocked),
            Err(message) => {
                if group.len() == 1 {
                    self.skip_broken(pass, message);
                }
                return Ok(Attempt::Refused);
            }
        };
        let previous = batch.built.as_ref().map_or(&*self.base.candidate, |(candidate, _)| candidate);
        let Some(candidate) = candidate.filter(|new| self.is_progress(new, previous)) else {
            return Ok(Attempt::Refused);
        };
        let risk = applied.iter().map(|index| proposals.edits[*index].1.kind.risk).max().unwrap_or(Risk::Safe);
        let Some(built) = self.validated(candidate, (pass, group.len() == 1), risk, gate)? else {
            return Ok(Attempt::Refused);
        };
        *batch = Batch { edits: applied, built: Some(built) };
        Ok(Attempt::Joined)
    }

    fn is_progress(&self, new: &Candidate, previous: &Candidate) -> bool {
        let size = self.base.candidate.bytes.len();
        match self.phase {
            // Mending a damaged module may have to add to it.
            Phase::Bold if size < LARGE || !self.base.is_valid => new.digest != previous.digest,
            Phase::Bold => new.bytes.len() < size / 20 * 19,
            _ => new.is_smaller_than(previous),
        }
    }

    fn probe_of(&mut self, batch: Batch, chance: f64, proposals: &Proposals, items: &[Item]) -> Option<Probe> {
        let built = batch.built?;
        let tried =
            |index: &usize| Tried { item: items[*index], removes: self.removed_serial(&proposals.edits[*index].1) };
        self.memory.tried = batch.edits.iter().map(tried).collect();
        let mut kinds: Vec<(&str, usize, usize)> = Vec::new();
        for (pass, edit) in batch.edits.iter().map(|index| &proposals.edits[*index]) {
            match kinds.iter_mut().find(|(name, ..)| *name == edit.kind.name) {
                Some((.., count)) => *count += 1,
                None => kinds.push((edit.kind.name, *pass, 1)),
            }
        }
        let (_, lead, _) = *kinds.iter().rev().max_by_key(|(.., count)| count)?;
        let names = kinds
            .iter()
            .map(|(name, _, count)| if *count > 1 { format!("{name} x{count}") } else { (*name).to_owned() });
        Some(self.new_probe(built, chance, lead, names.collect::<Vec<_>>().join(", ")))
    }

    pub(super) fn record_edits(&mut self, probe: &Probe, is_interesting: bool) -> Result<(), Error> {
        let tried = std::mem::take(&mut self.memory.tried);
        self.memory.batches.record(&Vec::from_iter(tried.iter().map(|each| each.item)), is_interesting);
        if !is_interesting {
            self.memory.needed.extend(tried.iter().filter(|_| tried.len() == 1).filter_map(|only| only.removes));
            return Ok(());
        }
        self.memory.changed_since_spent = true;
        match self.phase {
            // These need not make the module smaller, so each gets one turn.
            Phase::Bold => self.memory.spent.extend(tried.iter().map(|each| each.item.key)),
            Phase::Sweep => {
                self.memory.spent.clear();
                self.phase = Phase::Polish;
            }
            _ => {}
        }
        self.adopt(probe.candidate.clone(), probe.is_valid)
    }
}
