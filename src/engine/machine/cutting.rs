//! The phase of binary reduction.

use std::ops::Range;
use std::sync::Arc;

use super::probe::{Admitted, Probe};
use super::workshop::{Provenance, Workshop, guarded};
use crate::edit::{Draft, Risk, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::{
    CutStyle, Unit, Units, ids_named_in, link_scores, operation_of, pattern_of, place_of, serial_of,
};
use crate::search::{BinaryReduction, Bisection, Clues, Suspicion, TUNING};

#[derive(Clone)]
pub struct Cutting {
    pass: PassIndex,
    units: Arc<Units>,
    style: CutStyle,
    search: BinaryReduction<Clues>,
    suspicion: Suspicion,
    /// The cut of the present probe.
    asked: Option<Cut>,
    /// The styles to try on what the search kept, last first, to get rid of its buffers.
    plainer: Vec<Cut>,
    /// The latest cut that was interesting.
    accepted: Option<Admitted>,
    /// Tries since the first find, while none was interesting.
    fruitless: u32,
    /// Cuts in a row that the gates refused.
    refusals: u32,
    /// For each find, how many units were left with it.
    left_at_find: Vec<usize>,
}

/// What follows a binary reduction.
pub enum AfterCut {
    Another(Box<Cutting>),
    /// So much is left that like edits should be tried in crowds.
    Crowds,
    Nothing,
}

#[derive(Clone)]
struct Cut {
    /// The units in question that it keeps; without one it keeps those that the search has ended on.
    window: Option<Range<usize>>,
    style: CutStyle,
    chance: f64,
}

impl Cutting {
    /// A search on the base, in the liveliest style that the rules allow, unless single edits are as quick.
    pub fn start(shop: &mut Workshop) -> Option<Self> {
        Self::start_in(if shop.rules.allow_new_resources() { CutStyle::Alive } else { CutStyle::Plain }, shop)
    }

    fn start_in(style: CutStyle, shop: &mut Workshop) -> Option<Self> {
        let pass = shop.pass_of(Stage::Cut)?;
        guarded(|| Self::new(pass, style, shop)).unwrap_or_else(|message| {
            shop.skip_broken(pass, message);
            None
        })
    }

    fn new(pass: PassIndex, style: CutStyle, shop: &Workshop) -> Option<Self> {
        let module = &shop.base.analysis;
        let units = Units::new(module, &shop.rules);
        if units.order.len() <= TUNING.few_units {
            return None;
        }
        let named = ids_named_in(module, &shop.lessons.failure_output);
        let links = link_scores(module, &named);
        let clues_to = |(unit, position): (&Unit, u32)| Clues {
            position,
            link: links.get(unit).map_or(0.0, |score| *score as f32),
            operation: operation_of(&module[place_of(*unit)]) as u32,
            pattern: pattern_of(module, &module[place_of(*unit)]) as u32,
        };
        let all = units.order.iter().zip(0..).map(clues_to).collect();
        let suspicion = Suspicion::default();
        let search =
            BinaryReduction::new(&if named.is_empty() { Suspicion::by_rarity(all) } else { suspicion.rank(all) });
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
            suspicion,
            asked: None,
            plainer,
            accepted: None,
            fruitless: 0,
            refusals: 0,
            left_at_find: Vec::new(),
        })
    }

    pub fn next_probe(&mut self, shop: &mut Workshop, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        loop {
            gates.check_wanted()?;
            let built = guarded(|| {
                self.asked = self.next_cut(shop);
                self.build(self.asked.as_ref()?, shop)
            });
            let candidate = match built {
                Ok(candidate) => candidate,
                Err(message) => {
                    shop.skip_broken(self.pass, message);
                    return Ok(None);
                }
            };
            let Some(cut) = self.asked.clone() else { return Ok(None) };
            let provenance = Provenance { pass: self.pass, is_sole_author: true, risk: Risk::Safe };
            if let Some(candidate) = candidate
                && let Ok(admitted) = shop.admit(candidate, provenance, gates)?
            {
                return Ok(Some(shop.probe(admitted, cut.chance, self.pass, self.describe(&cut))));
            }
            // A cut that may not be tested counts as one that is not enough.
            if let Some(window) = cut.window {
                self.search.record(window, false);
            }
            self.refusals += 1;
        }
    }

    /// The next cut of the search or, once that is over, what it kept in a plainer style.
    fn next_cut(&mut self, shop: &Workshop) -> Option<Cut> {
        if self.has_outgrown_its_module() || self.makes_way_for_crowds(shop) {
            return None;
        }
        if self.fruitless < self.patience() && self.refusals < TUNING.most_refusals {
            loop {
                match self.search.next() {
                    Bisection::Try { window, chance } => {
                        return Some(Cut { window: Some(window), style: self.style, chance });
                    }
                    Bisection::Found(unit) => self.keep(unit, shop),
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
    fn keep(&mut self, found: Clues, shop: &Workshop) {
        let module = &shop.base.analysis;
        self.suspicion.learn(&found, self.search.cleared(), self.search.rest().len() + self.search.cleared().len() + 1);
        self.left_at_find.push(self.search.enough().count());
        let needed: Vec<Unit> = self.units_of(self.search.needed.iter().copied().chain([found])).collect();
        let stays = self.units.closure(module, &shop.rules, needed.iter().copied(), self.style);
        let links = link_scores(module, &needed);
        let mut rest = Vec::new();
        for clues in self.search.rest() {
            let unit = self.units.order[clues.position as usize];
            if !stays[place_of(unit)] {
                rest.push(Clues { link: links.get(&unit).map_or(0.0, |score| *score as f32), ..*clues });
            }
        }
        self.search.keep(found, &self.suspicion.rank(rest));
    }

    fn units_of(&self, clues: impl Iterator<Item = Clues>) -> impl Iterator<Item = Unit> {
        clues.map(|clues| self.units.order[clues.position as usize])
    }

    /// The module of a cut, unless the rules refuse it or a plainer style makes no difference.
    fn build(&self, cut: &Cut, shop: &Workshop) -> Option<Candidate> {
        let module = &shop.base.analysis;
        let stays = match cut.window.clone() {
            Some(window) => {
                self.units.closure(module, &shop.rules, self.units_of(self.search.chosen(window)), cut.style)
            }
            None => self.units.closure(module, &shop.rules, self.units_of(self.search.enough()), cut.style),
        };
        let mut draft = Draft::new(module, &shop.rules);
        self.units.cut(&mut draft, stays, cut.style);
        draft.commit();
        let candidate = shop.within_rules(&draft.finish(Tidying::Thorough))?;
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
            self.fruitless += 1;
        }
    }

    fn has_outgrown_its_module(&self) -> bool {
        let count = self.units.order.len();
        count > TUNING.many_units
            && self.search.needed.is_empty()
            && self.search.enough().count() <= count / TUNING.fresh_start_part
    }

    fn leaves_crowds(&self, shop: &Workshop) -> bool {
        !shop.lessons.has_tried_crowds && self.search.enough().count() >= TUNING.crowded_units
    }

    /// Whether so many units have proved to be needed that finding all the others would take hundreds of runs.
    fn makes_way_for_crowds(&self, shop: &Workshop) -> bool {
        let Some(&[before, .., now]) = self.left_at_find.last_chunk::<{ TUNING.telling_finds + 1 }>() else {
            return false;
        };
        let decided = TUNING.telling_finds + before - now;
        TUNING.telling_finds as f64 >= TUNING.dense * decided as f64 && self.leaves_crowds(shop)
    }

    /// Hands what was found to the shop.
    pub fn finish(self, shop: &mut Workshop) -> Result<AfterCut, Error> {
        let another = |style, shop: &mut Workshop| {
            Self::start_in(style, shop).map_or(AfterCut::Nothing, |cutting| AfterCut::Another(Box::new(cutting)))
        };
        // The script may refuse the buffers, as a fixed pipeline would.
        if self.accepted.is_none() && self.style == CutStyle::Alive {
            return Ok(another(CutStyle::Plain, shop));
        }
        let starts_afresh = self.has_outgrown_its_module();
        let leaves_crowds = !starts_afresh && self.leaves_crowds(shop);
        // Another search follows the crowds, and what is needed now may not be then.
        if self.accepted.is_some() && !leaves_crowds {
            for unit in self.units_of(self.search.needed.iter().copied()) {
                let serial = serial_of(&shop.base.analysis, unit);
                shop.lessons.found.push(serial);
                shop.lessons.needed.insert(serial);
            }
        }
        if let Some(accepted) = self.accepted.filter(|accepted| accepted.is_smaller_than(&shop.base.admitted)) {
            shop.adopt(accepted)?;
            if starts_afresh {
                return Ok(another(self.style, shop));
            }
        }
        Ok(if leaves_crowds { AfterCut::Crowds } else { AfterCut::Nothing })
    }
}
