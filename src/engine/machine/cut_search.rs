//! The phase of binary reduction.

use std::ops::Range;
use std::sync::Arc;

use super::probe::{Admitted, Probe};
use super::state::{Authorship, SearchState, guarded};
use crate::analysis::Analysis;
use crate::edit::{Draft, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::step_gates::{StepGates, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::{
    CutStyle, Unit, Units, companions, ids_named_in, is_support, link_scores, operation_of, pattern_of, place_of,
};
use crate::search::{BinaryReduction, Bisection, Ranking, TUNING, UnitTraits};

#[derive(Clone)]
pub struct CutSearch {
    pass: PassIndex,
    units: Arc<Units>,
    style: CutStyle,
    search: BinaryReduction<UnitTraits>,
    ranking: Ranking,
    /// The cut of the present probe.
    asked: Option<Cut>,
    /// The styles to try on what the search kept, last first, to get rid of its buffers.
    plainer: Vec<Cut>,
    /// The latest cut that was interesting.
    accepted: Option<Admitted>,
    /// Tries since the first find, while none was interesting.
    tries_without_success: u32,
    /// Cuts in a row that the gates refused.
    refusals: u32,
    /// For each find, how many units were left with it.
    left_at_find: Vec<usize>,
}

/// What follows a binary reduction.
pub enum AfterCut {
    Another(Box<CutSearch>),
    /// So much is left that like edits should be tried in bulk.
    Bulk,
    Nothing,
}

#[derive(Clone)]
struct Cut {
    /// The units in question that it keeps; without one it keeps those that the search has ended on.
    window: Option<Range<usize>>,
    style: CutStyle,
    chance: f64,
}

impl CutSearch {
    /// A search on the base, with buffers if the rules allow them. There is none if single edits are as quick.
    pub fn start(state: &mut SearchState) -> Option<Self> {
        Self::start_in(if state.rules.allow_new_resources() { CutStyle::Alive } else { CutStyle::Plain }, state)
    }

    fn start_in(style: CutStyle, state: &mut SearchState) -> Option<Self> {
        let pass = state.pass_of(Stage::Cut)?;
        guarded(|| Self::new(pass, style, state)).unwrap_or_else(|message| {
            state.skip_broken(pass, message);
            None
        })
    }

    fn new(pass: PassIndex, style: CutStyle, state: &SearchState) -> Option<Self> {
        let module = &state.base.analysis;
        let units = Units::new(module, &state.rules);
        if units.order.len() <= TUNING.few_units {
            return None;
        }
        let is_found = |unit: &&Unit| state.found_earlier.contains(&module[place_of(**unit)].serial);
        if units.order.iter().filter(is_found).count() as f64 >= TUNING.found_share * units.order.len() as f64 {
            return None;
        }
        let named = ids_named_in(module, &state.learned.failure_output);
        let links = link_scores(module, &named);
        let traits_of = |(&unit, position): (&Unit, u32)| {
            // The step of a loop is of another kind than a plain sum.
            let kind_bit = u32::from(companions(module, unit).next().is_some());
            UnitTraits {
                position,
                link: links.get(&unit).map_or(0.0, |score| *score as f32),
                operation: operation_of(&module[place_of(unit)]) as u32 ^ kind_bit,
                pattern: pattern_of(module, &module[place_of(unit)]) as u32 ^ kind_bit,
                is_support: is_support(module, unit),
            }
        };
        let all = units.order.iter().zip(0..).map(traits_of).collect();
        let ranking = Ranking::default();
        let search = BinaryReduction::new(&if named.is_empty() { Ranking::by_novelty(all) } else { ranking.rank(all) });
        let mut plainer = Vec::new();
        if style == CutStyle::Alive {
            plainer.push(Cut { window: None, style: CutStyle::Written, chance: TUNING.survives_without_reads });
            plainer.push(Cut { window: None, style: CutStyle::Plain, chance: TUNING.survives_without_buffers });
        }
        let units = Arc::new(units);
        Some(Self {
            pass,
            units,
            style,
            search,
            ranking,
            asked: None,
            plainer,
            accepted: None,
            tries_without_success: 0,
            refusals: 0,
            left_at_find: Vec::new(),
        })
    }

    pub fn next_probe(&mut self, state: &mut SearchState, gates: &dyn StepGates) -> Stepped<Option<Probe>> {
        loop {
            gates.check_wanted()?;
            let built = guarded(|| {
                self.asked = self.next_cut(state);
                self.build(self.asked.as_ref()?, state)
            });
            let candidate = match built {
                Ok(candidate) => candidate,
                Err(message) => {
                    state.skip_broken(self.pass, message);
                    return Ok(None);
                }
            };
            let Some(cut) = self.asked.clone() else { return Ok(None) };
            let authorship = Authorship::safe(self.pass);
            if let Some(candidate) = candidate
                && let Ok(admitted) = state.admit(candidate, authorship, gates)?
            {
                return Ok(Some(state.probe(admitted, cut.chance, self.pass, self.describe(&cut))));
            }
            // A cut that may not be tested counts as one that is not enough.
            if let Some(window) = cut.window {
                self.search.record(window, false);
            }
            self.refusals += 1;
        }
    }

    /// The next cut of the search or, once that is over, what it kept in a plainer style.
    fn next_cut(&mut self, state: &SearchState) -> Option<Cut> {
        if self.has_outgrown_its_module() || self.yields_to_bulk(state) {
            return None;
        }
        if self.tries_without_success < self.patience() && self.refusals < TUNING.most_refusals {
            loop {
                match self.search.next() {
                    Bisection::Try { window, chance } => {
                        return Some(Cut { window: Some(window), style: self.style, chance });
                    }
                    Bisection::Found(unit) => self.keep(unit, state),
                    Bisection::Done => break,
                }
            }
        }
        if self.accepted.is_some() { self.plainer.pop() } else { None }
    }

    /// Among many units, a bisection may have a long way to go to its first success.
    fn patience(&self) -> u32 {
        let doublings = (self.units.order.len() / TUNING.patient_units).max(1).ilog2();
        TUNING.patience + 2 * doublings
    }

    /// Keeps a unit that is needed, and ranks those that are still in question by their links to it.
    fn keep(&mut self, found: UnitTraits, state: &SearchState) {
        let module = &state.base.analysis;
        self.ranking.learn(&found, self.search.cleared(), self.search.rest().len() + self.search.cleared().len() + 1);
        self.left_at_find.push(self.search.enough().count());
        let needed: Vec<Unit> = self.with_companions(self.search.needed.iter().copied().chain([found]), module);
        let stays = self.units.closure(module, &state.rules, needed.iter().copied(), self.style);
        let links = link_scores(module, &needed);
        let mut rest = Vec::new();
        for traits in self.search.rest() {
            let unit = self.units.order[traits.position as usize];
            if !stays[place_of(unit)] {
                rest.push(UnitTraits { link: links.get(&unit).map_or(0.0, |score| *score as f32), ..*traits });
            }
        }
        self.search.keep(found, &self.ranking.rank(rest));
    }

    fn units_of(&self, traits: impl Iterator<Item = UnitTraits>) -> impl Iterator<Item = Unit> {
        traits.map(|traits| self.units.order[traits.position as usize])
    }

    fn with_companions(&self, finds: impl Iterator<Item = UnitTraits>, module: &Analysis) -> Vec<Unit> {
        self.units_of(finds).flat_map(|unit| companions(module, unit).chain([unit])).collect()
    }

    /// The module of a cut, unless the rules refuse it or a plainer style makes no difference.
    fn build(&self, cut: &Cut, state: &SearchState) -> Option<Candidate> {
        let module = &state.base.analysis;
        let stays = match cut.window.clone() {
            Some(window) => {
                self.units.closure(module, &state.rules, self.units_of(self.search.chosen(window)), cut.style)
            }
            None => self.units.closure(module, &state.rules, self.units_of(self.search.enough()), cut.style),
        };
        let mut draft = Draft::new(module, &state.rules);
        self.units.cut(&mut draft, stays, cut.style);
        draft.commit();
        let candidate = state.within_rules(&draft.finish(Tidying::Thorough))?;
        let is_known = self.accepted.as_ref().is_some_and(|accepted| accepted.candidate.digest == candidate.digest);
        if cut.window.is_none() && is_known { None } else { Some(candidate) }
    }

    fn describe(&self, cut: &Cut) -> String {
        let needed = self.search.needed.len();
        match &cut.window {
            Some(window) => format!("keep {needed} needed and {} more", window.len()),
            None => format!("keep {needed} needed and no buffers"),
        }
    }

    pub fn record(&mut self, probe: &Probe, is_interesting: bool) {
        self.refusals = 0;
        if is_interesting {
            self.accepted = Some(probe.admitted.clone());
        }
        if let Some(window) = self.asked.take().and_then(|cut| cut.window) {
            self.search.record(window, is_interesting);
        } else if is_interesting {
            self.plainer.clear();
        }
        if self.accepted.is_none() && !self.search.needed.is_empty() {
            self.tries_without_success += 1;
        }
    }

    fn has_outgrown_its_module(&self) -> bool {
        let count = self.units.order.len();
        count > TUNING.many_units
            && self.search.needed.is_empty()
            && self.search.enough().count() <= count / TUNING.fresh_start_part
    }

    fn leaves_bulk(&self, state: &SearchState) -> bool {
        !state.learned.has_tried_bulk && self.search.enough().count() >= TUNING.bulk_units
    }

    /// Whether so many units have proved to be needed that finding all the others would take hundreds of runs.
    fn yields_to_bulk(&self, state: &SearchState) -> bool {
        let mut latest_first = self.left_at_find.iter().rev();
        let (Some(now), Some(before)) = (latest_first.next(), latest_first.nth(TUNING.telling_finds - 1)) else {
            return false;
        };
        let decided = TUNING.telling_finds + before - now;
        TUNING.telling_finds as f64 >= TUNING.dense * decided as f64 && self.leaves_bulk(state)
    }

    /// Hands what was found to the search state.
    pub fn finish(self, state: &mut SearchState) -> Result<AfterCut, Error> {
        let another = |style, state: &mut SearchState| {
            Self::start_in(style, state).map_or(AfterCut::Nothing, |search| AfterCut::Another(Box::new(search)))
        };
        // The script may refuse the buffers, as a fixed pipeline would.
        if self.accepted.is_none() && self.style == CutStyle::Alive {
            return Ok(another(CutStyle::Plain, state));
        }
        let starts_afresh = self.has_outgrown_its_module();
        let leaves_bulk = !starts_afresh && self.leaves_bulk(state);
        // Another search follows the bulk edits, and what is needed now may not be then.
        if self.accepted.is_some() && !leaves_bulk {
            for unit in self.with_companions(self.search.needed.iter().copied(), &state.base.analysis) {
                let serial = state.base.analysis[place_of(unit)].serial;
                state.learned.found.push(serial);
                Arc::make_mut(&mut state.found_earlier).insert(serial);
                state.learned.needed.insert(serial);
            }
        }
        if let Some(accepted) = self.accepted.filter(|accepted| accepted.is_smaller_than(&state.base.admitted)) {
            state.adopt(accepted)?;
            if starts_afresh {
                return Ok(another(self.style, state));
            }
        }
        Ok(if leaves_bulk { AfterCut::Bulk } else { AfterCut::Nothing })
    }
}
