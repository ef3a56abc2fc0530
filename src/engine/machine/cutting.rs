//! The phase of binary reduction.

use std::ops::Range;
use std::sync::Arc;

use super::probe::{Admitted, Probe};
use super::workbench::{Provenance, Workbench, guarded};
use crate::analysis::Analysis;
use crate::edit::{Draft, Risk, Tidying};
use crate::engine::api::PassIndex;
use crate::engine::candidate::Candidate;
use crate::engine::gatekeeper::{Gatekeeper, Stepped};
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::{CutStyle, Units, ids_named_in, rank, serial_of};
use crate::search::{BinaryReduction, Bisection, Suspect, TUNING};

#[derive(Clone)]
pub struct Cutting {
    pass: PassIndex,
    units: Arc<Units>,
    style: CutStyle,
    search: BinaryReduction<u32>,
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
    pub fn start(bench: &mut Workbench) -> Option<Self> {
        Self::start_in(if bench.rules.allow_new_resources() { CutStyle::Alive } else { CutStyle::Plain }, bench)
    }

    fn start_in(style: CutStyle, bench: &mut Workbench) -> Option<Self> {
        let pass = bench.settings.pass_indexes().find(|index| bench.settings.pass(*index).stage == Stage::Cut)?;
        if bench.is_skipped(pass) {
            return None;
        }
        guarded(|| Self::new(pass, style, bench)).unwrap_or_else(|message| {
            bench.skip_broken(pass, message);
            None
        })
    }

    fn new(pass: PassIndex, style: CutStyle, bench: &Workbench) -> Option<Self> {
        let module = &bench.base.analysis;
        let units = Units::new(module, &bench.rules);
        if units.order.len() <= TUNING.few_units {
            return None;
        }
        let named = ids_named_in(module, &bench.lessons.failure_output);
        let search = BinaryReduction::new(&suspects(module, &named, &units.order, 0.0));
        let mut plainer = Vec::new();
        if style == CutStyle::Alive {
            plainer.push(Cut { window: None, style: CutStyle::Written, chance: TUNING.survives_without_reads });
            plainer.push(Cut { window: None, style: CutStyle::Plain, chance: TUNING.survives_without_buffers });
        }
        let units = Arc::new(units);
        Some(Self { pass, units, style, search, asked: None, plainer, accepted: None, fruitless: 0, refusals: 0 })
    }

    pub fn next_probe(&mut self, bench: &mut Workbench, gates: &dyn Gatekeeper) -> Stepped<Option<Probe>> {
        loop {
            gates.check_wanted()?;
            let built = guarded(|| {
                self.asked = self.next_cut(bench);
                self.build(self.asked.as_ref()?, bench)
            });
            let candidate = match built {
                Ok(candidate) => candidate,
                Err(message) => {
                    bench.skip_broken(self.pass, message);
                    return Ok(None);
                }
            };
            let Some(cut) = self.asked.clone() else { return Ok(None) };
            let provenance = Provenance { pass: self.pass, is_sole_author: true, risk: Risk::Safe };
            if let Some(candidate) = candidate
                && let Some(admitted) = bench.admit(candidate, provenance, gates)?
            {
                return Ok(Some(bench.probe(admitted, cut.chance, self.pass, self.describe(&cut))));
            }
            // A cut that may not be tested counts as one that is not enough.
            if let Some(window) = cut.window {
                self.search.record(window, false);
            }
            self.refusals += 1;
        }
    }

    /// The next cut of the search or, once that is over, what it kept in a plainer style.
    fn next_cut(&mut self, bench: &Workbench) -> Option<Cut> {
        if self.has_outgrown_its_module() {
            return None;
        }
        if self.fruitless < TUNING.patience && self.refusals < TUNING.most_refusals {
            loop {
                match self.search.next() {
                    Bisection::Try { window, chance } => {
                        return Some(Cut { window: Some(window), style: self.style, chance });
                    }
                    Bisection::Found(unit) => self.keep(unit, bench),
                    Bisection::Done => break,
                }
            }
        }
        if self.accepted.is_some() { self.plainer.pop() } else { None }
    }

    /// Keeps a unit that is needed, and ranks those that are still in question by their links to it.
    fn keep(&mut self, unit: u32, bench: &Workbench) {
        let module = &bench.base.analysis;
        let needed = [&self.search.needed[..], &[unit]].concat();
        let stays = self.units.closure(module, &bench.rules, needed.iter().copied(), self.style);
        let rest: Vec<u32> = self.search.rest().iter().copied().filter(|unit| !stays[*unit as usize]).collect();
        self.search.keep(unit, &suspects(module, &needed, &rest, self.search.density()));
    }

    /// The module of a cut, unless the rules refuse it or a plainer style makes no difference.
    fn build(&self, cut: &Cut, bench: &Workbench) -> Option<Candidate> {
        let module = &bench.base.analysis;
        let stays = match cut.window.clone() {
            Some(window) => self.units.closure(module, &bench.rules, self.search.chosen(window), cut.style),
            None => self.units.closure(module, &bench.rules, self.search.enough(), cut.style),
        };
        let mut draft = Draft::new(module, &bench.rules);
        self.units.cut(&mut draft, stays, cut.style);
        draft.commit();
        let candidate = bench.within_rules(&draft.finish(Tidying::Thorough))?;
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

    /// Hands what was found to the bench. Gives the search that should follow this one, if any.
    pub fn finish(self, bench: &mut Workbench) -> Result<Option<Self>, Error> {
        let starts_afresh = self.has_outgrown_its_module();
        let Some(accepted) = self.accepted else {
            // The script may refuse the buffers, as a fixed pipeline would.
            return Ok(if self.style == CutStyle::Alive { Self::start_in(CutStyle::Plain, bench) } else { None });
        };
        for unit in &self.search.needed {
            bench.lessons.needed.insert(serial_of(&bench.base.analysis, *unit));
        }
        if !accepted.is_smaller_than(&bench.base.admitted) {
            return Ok(None);
        }
        bench.adopt(accepted)?;
        Ok(if starts_afresh { Self::start_in(self.style, bench) } else { None })
    }
}

fn suspects(module: &Analysis, needed: &[u32], rest: &[u32], density: f64) -> Vec<Suspect<u32>> {
    rank(module, needed, rest, density).into_iter().map(|(unit, chance)| Suspect { unit, chance }).collect()
}
