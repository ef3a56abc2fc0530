//! What a reduction has achieved so far: its steps, the figures of each pass, and the best module.

use rustc_hash::FxHashSet;

use super::api::{Explanation, PassIndex, PassStats, Progress, Reduced, Settings, Stop};
use super::candidate::{Candidate, Digest};
use super::machine::{Admitted, Machine, Note, Probe};
use super::oracle::Verdict;
use crate::module::Origin;
use crate::search::TUNING;

pub type Reporter<'a, E> = &'a mut dyn FnMut(Progress) -> Result<(), E>;

/// It hears only of what lies on the machine's own path, so nothing in it depends on the number of jobs.
pub struct Record<'a> {
    settings: &'a Settings,
    /// The candidates that have had a verdict. Each is one step, however often it comes up.
    tested: FxHashSet<Digest>,
    passes: Vec<PassStats>,
    /// The best module that has been reported, where its instructions came from, and the step that found it.
    saved: Admitted,
    origins: Vec<Origin>,
    saved_at_step: u64,
    /// A smaller interesting module that has yet to be validated, and the pass that led to it.
    unsaved: Option<(Admitted, PassIndex)>,
}

impl<'a> Record<'a> {
    pub fn new(start: &Machine, settings: &'a Settings) -> Self {
        Self {
            settings,
            tested: FxHashSet::default(),
            passes: settings.passes.iter().map(|pass| PassStats { name: pass.name, ..PassStats::default() }).collect(),
            saved: start.best().clone(),
            origins: start.origins(start.best()),
            saved_at_step: 0,
            unsaved: None,
        }
    }

    pub fn steps(&self) -> u64 {
        self.tested.len() as u64
    }

    pub fn is_on_path(&self, candidate: &Digest) -> bool {
        self.tested.contains(candidate)
    }

    pub fn saved_module(&self) -> &[u8] {
        &self.saved.candidate.bytes
    }

    pub fn unsaved(&self) -> Option<&Admitted> {
        self.unsaved.as_ref().map(|(best, _)| best)
    }

    pub fn best_bytes(&self) -> usize {
        self.unsaved().unwrap_or(&self.saved).candidate.bytes.len()
    }

    pub fn take_note<E>(&mut self, note: &Note, report: Reporter<E>) -> Result<(), E> {
        match *note {
            Note::Panicked { pass, ref message } => {
                report(Progress::PassPanicked { pass: self.settings.pass(pass).name, message })?
            }
            Note::Validated { pass, is_accepted, was_expected } => {
                let stats = pass.stats_in(&mut self.passes);
                stats.invalid += u64::from(!is_accepted);
                stats.expected_valid += u64::from(was_expected);
                stats.unexpectedly_invalid += u64::from(was_expected && !is_accepted);
            }
        }
        Ok(())
    }

    /// `probe` is that of `machine`.
    pub fn take_verdict<E>(
        &mut self,
        machine: &Machine,
        probe: &Probe,
        verdict: Verdict,
        report: Reporter<E>,
    ) -> Result<(), E> {
        let is_interesting = verdict.is_interesting();
        let Some(index) = probe.pass else {
            return if is_interesting { report(Progress::AcceptsEmptyShader) } else { Ok(()) };
        };
        let Candidate { bytes: module, digest, .. } = &**probe.candidate();
        if self.tested.insert(*digest) {
            let stats = index.stats_in(&mut self.passes);
            stats.runs += 1;
            stats.successes += u64::from(is_interesting);
            let edits = &format!("{} (chance {:.3})", probe.description, probe.chance);
            report(Progress::Tested { pass: stats.name, edits, module, verdict })?;
        }
        if is_interesting && probe.improves {
            self.unsaved = Some((probe.admitted.clone(), index));
            if !probe.admitted.is_unvalidated {
                self.save(machine, report)?;
            }
        }
        Ok(())
    }

    /// Validating only much smaller modules keeps all validations together shorter than that of the input.
    pub fn is_time_to_validate(&self) -> bool {
        self.unsaved.is_some()
            && (self.best_bytes() <= self.saved_module().len() / TUNING.validated_part
                || self.steps() - self.saved_at_step >= TUNING.most_unsaved_steps)
    }

    /// Reports the unsaved module, which is now known to be valid. `machine` or an earlier state has made it.
    pub fn save<E>(&mut self, machine: &Machine, report: Reporter<E>) -> Result<(), E> {
        let Some((best, pass)) = self.unsaved.take() else { return Ok(()) };
        let bytes_saved = self.saved_module().len().saturating_sub(best.candidate.bytes.len());
        pass.stats_in(&mut self.passes).bytes_saved += bytes_saved as u64;
        self.origins = machine.origins(&best);
        self.saved = Admitted { is_unvalidated: false, ..best };
        self.saved_at_step = self.steps();
        let pass = self.settings.pass(pass).name;
        report(Progress::Improved { pass, module: self.saved_module(), origins: &self.origins })
    }

    /// Drops the unsaved module, which has turned out to be invalid, and gives the saved one.
    pub fn go_back(&mut self) -> Admitted {
        self.unsaved = None;
        self.saved.clone()
    }

    pub fn finish(self, stop: Stop, explanations: Vec<Explanation>) -> Reduced {
        let (module, steps) = (self.saved_module().to_vec(), self.steps());
        Reduced { module, origins: self.origins, stop, steps, passes: self.passes, explanations }
    }
}
