//! The phase of binary reduction.

use std::ops::Range;
use std::sync::Arc;

use super::gate::guarded;
use super::{Gate, Halt, Machine, Phase, Probe};
use crate::edit::{Draft, Risk, Sweep};
use crate::engine::candidate::Candidate;
use crate::error::Error;
use crate::passes::Stage;
use crate::passes::cut::{Style, Units, ids_named_in, rank};
use crate::search::{BinaryReduction, Next};

/// With no more units than this, single edits are as quick.
const FEW_UNITS: usize = 10;
/// A style that has had no success this many tries after its first find does not suit the failure.
const PATIENCE: u32 = 5;
/// So many cuts in a row that the rules or the validator refuse will not get better.
const MOST_REFUSALS: u32 = 60;
/// A search among more units than this starts afresh on its best cut once that has a sixth of them or less.
const MANY_UNITS: usize = 3000;

#[derive(Clone)]
pub struct Cutting {
    units: Arc<Units>,
    style: Style,
    search: BinaryReduction,
    /// The units in question that the present probe keeps; none once the search is over.
    window: Option<Range<usize>>,
    /// The styles to try on what the search kept, last first, to get rid of its buffers.
    plainer: Vec<(Style, f64)>,
    accepted: Option<Probe>,
    fruitless: u32,
    refusals: u32,
}

impl Cutting {
    /// Every cut costs time in proportion to the module that it is made from.
    fn has_outgrown_its_module(&self) -> bool {
        let count = self.units.order.len();
        count > MANY_UNITS && self.search.needed.is_empty() && self.search.enough().count() <= count / 6
    }

    pub(super) fn record(&mut self, probe: &Probe, is_interesting: bool) {
        self.refusals = 0;
        if is_interesting {
            self.accepted = Some(probe.clone());
        }
        match self.window.clone() {
            Some(window) => self.search.record(window, is_interesting),
            None if is_interesting => self.plainer.clear(),
            None => {}
        }
        self.fruitless += u32::from(self.accepted.is_none() && !self.search.needed.is_empty());
    }
}

impl Machine {
    fn cut_pass(&self) -> usize {
        self.settings.passes.iter().take_while(|pass| pass.stage != Stage::Cut).count()
    }

    pub(super) fn start_cutting(&mut self) -> Phase {
        let style = if self.rules.allow_new_resources() { Style::Alive } else { Style::Plain };
        self.cutting_in(style)
    }

    fn cutting_in(&mut self, style: Style) -> Phase {
        let module = &self.base.analysis;
        let start = || {
            let units = Some(Units::new(module, &self.rules)).filter(|units| units.order.len() > FEW_UNITS)?;
            let named = ids_named_in(module, &self.memory.failure_output);
            let search = BinaryReduction::new(&rank(module, &named, &units.order, 0.0));
            let plainer =
                if style == Style::Alive { vec![(Style::Written, 0.6), (Style::Plain, 0.7)] } else { Vec::new() };
            Some(Cutting {
                units: Arc::new(units),
                style,
                search,
                window: None,
                plainer,
                accepted: None,
                fruitless: 0,
                refusals: 0,
            })
        };
        match (!self.skipped[self.cut_pass()]).then(|| guarded(start)) {
            Some(Ok(Some(cutting))) => return Phase::Cut(Box::new(cutting)),
            Some(Err(message)) => self.skip_broken(self.cut_pass(), message),
            _ => {}
        }
        self.phase_after_cutting()
    }

    pub(super) fn end_cutting(&mut self, cutting: Cutting) -> Result<Phase, Error> {
        let starts_afresh = cutting.has_outgrown_its_module();
        let Some(accepted) = cutting.accepted else {
            // The script may refuse the buffers, as a fixed pipeline would.
            return Ok(if cutting.style == Style::Alive {
                self.cutting_in(Style::Plain)
            } else {
                self.phase_after_cutting()
            });
        };
        self.memory.needed.extend(cutting.search.needed.iter().map(|unit| self.base.analysis[*unit as usize].serial));
        if accepted.candidate.is_smaller_than(&self.base.candidate) {
            self.adopt(accepted.candidate, accepted.is_valid)?;
            if starts_afresh {
                return Ok(self.cutting_in(cutting.style));
            }
        }
        Ok(self.phase_after_cutting())
    }

    pub(super) fn next_cut(&mut self, gate: Gate) -> Result<Option<Probe>, Halt> {
        let Phase::Cut(mut cutting) = std::mem::replace(&mut self.phase, Phase::Done) else { return Ok(None) };
        let probe = loop {
            gate(None)?;
            let (candidate, chance) = match guarded(|| self.build_next_cut(&mut cutting)) {
                Ok(Some(next)) => next,
                Ok(None) => break None,
                Err(message) => {
                    self.skip_broken(self.cut_pass(), message);
                    break None;
                }
            };
            let is_new = |candidate: &Candidate| {
                cutting.accepted.as_ref().is_none_or(|old| old.candidate.digest != candidate.digest)
            };
            let passed = match candidate.filter(|candidate| cutting.window.is_some() || is_new(candidate)) {
                Some(candidate) => self.validated(candidate, (self.cut_pass(), true), Risk::Safe, gate)?,
                None => None,
            };
            if let Some(passed) = passed {
                let kept =
                    cutting.window.as_ref().map_or("no buffers".to_owned(), |window| format!("{} more", window.len()));
                break Some(self.new_probe(
                    passed,
                    chance,
                    self.cut_pass(),
                    format!("keep {} needed and {kept}", cutting.search.needed.len()),
                ));
            }
            cutting.window.clone().into_iter().for_each(|window| cutting.search.record(window, false));
            cutting.refusals += 1;
        };
        self.phase = Phase::Cut(cutting);
        Ok(probe)
    }

    /// The next cut and its chance. The cut itself is `None` if the rules refuse it.
    fn build_next_cut(&self, cutting: &mut Cutting) -> Option<(Option<Candidate>, f64)> {
        if cutting.has_outgrown_its_module() {
            return None;
        }
        let module = &self.base.analysis;
        let Cutting { units, search, .. } = cutting;
        let gives_up = cutting.fruitless >= PATIENCE || cutting.refusals >= MOST_REFUSALS;
        let (stays, style, chance) = loop {
            match if gives_up { Next::Done } else { search.next() } {
                Next::Try { window, chance } => {
                    cutting.window = Some(window.clone());
                    break (
                        units.closure(module, &self.rules, search.chosen(window), cutting.style),
                        cutting.style,
                        chance,
                    );
                }
                Next::Found(unit) => {
                    let needed = [&search.needed[..], &[unit]].concat();
                    let stays = units.closure(module, &self.rules, needed.iter().copied(), cutting.style);
                    let rest: Vec<u32> = search.rest().iter().copied().filter(|unit| !stays[*unit as usize]).collect();
                    search.keep(unit, &rank(module, &needed, &rest, search.density()));
                }
                Next::Done => {
                    cutting.window = None;
                    let (style, chance) = cutting.accepted.as_ref().and(cutting.plainer.pop())?;
                    break (units.closure(module, &self.rules, search.enough(), style), style, chance);
                }
            }
        };
        let mut draft = Draft::new(module, &self.rules);
        units.cut(&mut draft, stays, style);
        draft.commit();
        Some((self.within_rules(draft.finish(Sweep::Thorough)), chance))
    }
}
