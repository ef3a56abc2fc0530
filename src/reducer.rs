//! The library's interface: a reduction with closures for its oracle and validator.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::cancel::Cancel;
use crate::data::DataOptions;
use crate::engine::Progress;
use crate::engine::{self, Admission, Gate, Gates, Halt, Oracle, Settings, Stop, Validation, Verdict};
use crate::error::Error;
use crate::evaluate::{Guard, Strictness};
use crate::module::words::{to_bytes, to_words};

type Predicate<'a> = Box<dyn Fn(&[u32]) -> bool + Sync + 'a>;
type Listener<'a> = Box<dyn FnMut(Event) + 'a>;

/// What a reduction reports as it goes. The order of events does not depend on the number of jobs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The oracle's verdict on a candidate was taken.
    #[non_exhaustive]
    Tested {
        /// The pass that led the candidate.
        pass: &'static str,
        /// Its moves and its predicted chance, for a log.
        edits: &'a str,
        /// Its words.
        module: &'a [u32],
        /// The verdict.
        interesting: bool,
    },
    /// There is a new best module.
    #[non_exhaustive]
    Improved {
        /// The pass that led to it.
        pass: &'static str,
        /// Its words.
        module: &'a [u32],
        /// As in [`Outcome::origins`].
        origins: &'a [Option<u32>],
    },
    /// The oracle accepts even a shader that does nothing, so it probably does not test what it should.
    AcceptsEmptyShader,
    /// A pass panicked, which is a bug in this crate. The reduction goes on without it.
    #[non_exhaustive]
    PassPanicked {
        /// The pass at fault.
        pass: &'static str,
        /// The panic's message.
        message: &'a str,
    },
}

/// The result of a reduction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The smallest module that the oracle accepted.
    pub module: Vec<u32>,
    /// For each of its instructions, the index among the input's of the one that it is or replaces, if there is one.
    pub origins: Vec<Option<u32>>,
    /// Why the reduction ended.
    pub stop: Stop,
    /// The number of verdicts that were taken on candidates.
    pub steps: u64,
}

/// Sets up a reduction and runs it. The [crate's front page](crate) has an example.
#[derive(Default)]
#[must_use]
pub struct Reducer<'a> {
    settings: Settings,
    cancel: Cancel,
    validator: Option<ClosureGate<'a>>,
    listener: Option<Listener<'a>>,
}

impl<'a> Reducer<'a> {
    /// A reducer with one job, no limit and no validator.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls the oracle from this many threads at once; 0 counts as 1. The result is the same for every number.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.settings.jobs = NonZeroUsize::new(jobs).unwrap_or(NonZeroUsize::MIN);
        self
    }

    /// Stops after this many verdicts on candidates.
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.settings.step_limit = Some(steps);
        self
    }

    /// Stops after this long, once the calls to the oracle that are under way have returned.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.settings.time_limit = Some(limit);
        self
    }

    /// Switches off the pass that `spirv-shrink --list-passes` gives this name.
    pub fn skip_pass(mut self, name: impl Into<String>) -> Self {
        self.settings.skipped_passes.push(name.into());
        self
    }

    /// Keeps the module defined, for bugs that give a wrong result.
    ///
    /// Each candidate is run in the built-in evaluator on seeded data, and the oracle sees only those that have no
    /// undefined behaviour there and still write every output. If the input cannot be evaluated, or is undefined
    /// itself, static rules stand in: they add no undefined value, load of unset memory or endless loop.
    pub fn no_undefined(mut self) -> Self {
        self.settings.no_undefined = true;
        self
    }

    /// Keeps the entry points, interface variables and bindings, for a shader that must still fit its pipeline.
    pub fn keep_interface(mut self) -> Self {
        self.settings.keep_interface = true;
        self
    }

    /// Shows the oracle only candidates that `is_valid` accepts.
    ///
    /// Without a validator, or with one that rejects the input, only the moves that are sure to keep a module valid
    /// are made. The result is then larger: decorations, capabilities and types stay as they are.
    pub fn validator(mut self, is_valid: impl Fn(&[u32]) -> bool + Sync + 'a) -> Self {
        self.validator = Some(ClosureGate(Box::new(is_valid)));
        self
    }

    /// Reports progress, on the thread that calls [`reduce`](Self::reduce).
    pub fn on_event(mut self, listener: impl FnMut(Event) + 'a) -> Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Ends the reduction, with the best module so far, when the flag is raised.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// Shrinks `module` for as long as `is_interesting` holds. No process is started.
    ///
    /// # Errors
    ///
    /// If the module has no SPIR-V header or is not interesting, or a pass to skip does not exist.
    ///
    /// # Panics
    ///
    /// A panic in one of the closures is passed on. Where the failure is a panic, catch it in the oracle.
    pub fn reduce(self, module: &[u32], is_interesting: impl Fn(&[u32]) -> bool + Sync) -> Result<Outcome, Error> {
        self.try_reduce(module, |candidate| Ok(is_interesting(candidate)))
    }

    /// As [`reduce`](Self::reduce), for an oracle that can fail to give a verdict.
    ///
    /// ```
    /// # let bytes = include_bytes!("../examples/loop-peeling/shader.spv");
    /// # let module: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    /// type AnyError = Box<dyn std::error::Error + Send + Sync>;
    ///
    /// let result = spirv_shrink::Reducer::new().try_reduce(&module, |_| Err(AnyError::from("the device is lost")));
    /// assert_eq!(result.unwrap_err().to_string(), "the device is lost");
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `reduce`, and the oracle's first error on a candidate whose verdict is needed. The best module until
    /// then was given to [`on_event`](Self::on_event).
    pub fn try_reduce<E: From<Error> + Send>(
        mut self,
        module: &[u32],
        is_interesting: impl Fn(&[u32]) -> Result<bool, E> + Sync,
    ) -> Result<Outcome, E> {
        let input = to_bytes(module.iter().copied());
        engine::check(&input, &self.settings)?;
        if !is_interesting(module)? {
            return Err(Error::NotInteresting.into());
        }
        let mut gates = Gates { validator: None, further: Vec::new() };
        if let Some(validator) = &self.validator
            && validator.0(module)
        {
            gates.validator = Some(validator);
            self.settings.validation = Validation::Gate { input_is_valid: true };
        }
        let guard = if self.settings.no_undefined { self.guard(&input) } else { None };
        if let Some(guard) = &guard {
            gates.further.push(guard);
            self.settings.guard_data = Some(guard.options().clone());
        }
        let mut report = |progress: Progress| {
            if let Some(listener) = &mut self.listener {
                tell(listener, progress);
            }
            Ok(())
        };
        let oracle = ClosureOracle(is_interesting);
        let reduced = engine::reduce(&input, &self.settings, &gates, &oracle, &self.cancel, &mut report)?;
        Ok(Outcome {
            module: words(&reduced.module),
            origins: reduced.origins,
            stop: reduced.stop,
            steps: reduced.steps,
        })
    }

    /// Without one, only the static rules keep candidates defined.
    fn guard(&self, input: &[u8]) -> Option<Guard> {
        Guard::new(input, &DataOptions::default(), false, Strictness::KeepsOutputs, &self.cancel).ok()
    }
}

fn tell(listener: &mut Listener, progress: Progress) {
    match progress {
        Progress::Tested { pass, edits, module, verdict } => {
            listener(Event::Tested { pass, edits, module: &words(module), interesting: verdict.is_interesting() })
        }
        Progress::Improved { pass, module, origins } => {
            listener(Event::Improved { pass, module: &words(module), origins })
        }
        Progress::AcceptsEmptyShader => listener(Event::AcceptsEmptyShader),
        Progress::PassPanicked { pass, message } => listener(Event::PassPanicked { pass, message }),
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    to_words(bytes).collect()
}

struct ClosureGate<'a>(Predicate<'a>);

impl<E> Gate<E> for ClosureGate<'_> {
    fn admit(&self, module: &[u8], _: &Cancel) -> Result<Admission, Halt<E>> {
        Ok(if self.0(&words(module)) { Admission::Valid } else { Admission::Refused(String::new()) })
    }
}

struct ClosureOracle<F>(F);

impl<E: From<Error> + Send, F: Fn(&[u32]) -> Result<bool, E> + Sync> Oracle for ClosureOracle<F> {
    type Error = E;

    fn test(&self, module: &[u8], _: &Cancel) -> Result<Verdict, Halt<E>> {
        let is_interesting = self.0(&words(module)).map_err(Halt::Failed)?;
        Ok(if is_interesting { Verdict::Interesting } else { Verdict::Passed })
    }
}
