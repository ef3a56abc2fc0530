//! The validator's gate: no candidate may be more invalid than the input.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;

use super::case_oracle::into_halt;
use crate::cancel::Cancel;
use crate::engine::{Admission, Gate, Halt};
use crate::failure::message::{self, Line};
use crate::process::{digest, text_head};
use crate::store::Journal;
use crate::tools::validator::{Answer, Validator};

pub struct ValidatorGate {
    /// With the environment that was chosen for the input.
    pub validator: Validator,
    /// The input's first error, if it is invalid.
    pub input_error: Option<Vec<Line>>,
    /// What the validator said against a valid input under Vulkan's rules.
    pub against_vulkan: Option<String>,
    /// By the module's digest. They outlast one pass of the engine, since going back replays it.
    admissions: Mutex<HashMap<String, Admission>>,
    journal: Option<Journal>,
    takes_folders: OnceLock<bool>,
    /// A script may add rules of its own that it applies only to a single file. So what it passes in a folder is only
    /// noted here, by its digest, and is shown to it alone once it is needed.
    passed_in_folder: Option<Mutex<HashSet<String>>>,
}

pub enum Opening {
    Ready(Box<ValidatorGate>),
    /// The validator crashed or hung on the input; the text completes "the validator ...".
    Broken(String),
}

impl ValidatorGate {
    /// Learns what the validator thinks of the input.
    ///
    /// Unless it was given an environment, it holds the module to Vulkan's rules if the input keeps them. Those are
    /// tried first: most shaders keep them, and a large one is then validated only once.
    pub fn open(validator: &Validator, input: &[u8], cancel: &Cancel) -> Result<Opening> {
        let mut against_vulkan = None;
        if !validator.has_environment()
            && let Some(vulkan) = validator.for_vulkan(input)
        {
            let answer = vulkan.ask(input, cancel)?;
            let has_hung = answer.is_hang();
            match answer {
                Answer::Valid => return Ok(Self::ready(vulkan, input, None, None)),
                Answer::Invalid(said) => against_vulkan = Some(said),
                // It would only hang once more.
                Answer::Broken(how) if has_hung => return Ok(Opening::Broken(how)),
                Answer::Broken(_) => {}
            }
        }
        Ok(match validator.ask(input, cancel)? {
            Answer::Valid => Self::ready(validator.clone(), input, None, against_vulkan),
            Answer::Invalid(said) => Self::ready(validator.clone(), input, Some(message::validator_error(&said)), None),
            Answer::Broken(how) => Opening::Broken(how),
        })
    }

    fn ready(
        validator: Validator,
        input: &[u8],
        input_error: Option<Vec<Line>>,
        against_vulkan: Option<String>,
    ) -> Opening {
        let admission = if input_error.is_some() { Admission::SameError } else { Admission::Valid };
        let admissions = Mutex::new(HashMap::from([(digest(input), admission)]));
        Opening::Ready(Box::new(Self {
            passed_in_folder: text_head(&validator.program).map(|_| Mutex::default()),
            validator,
            input_error,
            against_vulkan,
            admissions,
            journal: None,
            takes_folders: OnceLock::new(),
        }))
    }

    /// Takes the answers that are stored in `path`, and stores further ones there.
    pub fn store_in(&mut self, path: PathBuf) -> Result<()> {
        let journal = Journal::open(path, |key, value| {
            let admission = match value {
                "valid" => Admission::Valid,
                "same" => Admission::SameError,
                "invalid" => Admission::Refused("the validator rejected it in an earlier reduction".to_owned()),
                _ => return,
            };
            self.admissions().insert(key.to_owned(), admission);
        })?;
        self.journal = Some(journal);
        Ok(())
    }

    /// All that the validator has to say of a module. One that is known to be valid is not shown to it again.
    pub fn answer(&self, module: &[u8], cancel: &Cancel) -> Result<Answer> {
        if self.admissions().get(&digest(module)) == Some(&Admission::Valid) {
            return Ok(Answer::Valid);
        }
        self.validator.ask(module, cancel)
    }

    fn admission(&self, module: &[u8], cancel: &Cancel) -> Result<Admission> {
        let key = digest(module);
        if let Some(known) = self.admissions().get(&key) {
            return Ok(known.clone());
        }
        self.record(key, self.validator.ask(module, cancel)?)
    }

    fn admissions_together(&self, modules: &[&[u8]], cancel: &Cancel) -> Result<Option<Vec<Admission>>> {
        let passed_in_folder =
            || self.passed_in_folder.as_ref().map(|set| set.lock().unwrap_or_else(PoisonError::into_inner));
        let is_unconfirmed = |key: &String| {
            let is_known = self.admissions().contains_key(key);
            !is_known && passed_in_folder().is_some_and(|set| set.contains(key))
        };
        let is_new = |module: &&[u8]| {
            let key = digest(module);
            let is_known = self.admissions().contains_key(&key);
            !is_known && !is_unconfirmed(&key)
        };
        let new: Vec<&[u8]> = modules.iter().copied().filter(is_new).collect();
        if new.len() > 1 {
            if self.takes_folders.get().is_none() {
                _ = self.takes_folders.set(self.validator.takes_folders(cancel)?);
            }
            if self.takes_folders.get() != Some(&true) {
                return Ok(None);
            }
            let Some(answers) = self.validator.ask_together(&new, cancel)? else { return Ok(None) };
            for (module, answer) in new.into_iter().zip(answers) {
                let is_refusal = matches!(&answer, Answer::Invalid(said) if !self.is_input_error(said));
                if let Some(mut set) = passed_in_folder().filter(|_| !is_refusal) {
                    set.insert(digest(module));
                } else {
                    self.record(digest(module), answer)?;
                }
            }
        }
        // The answer to the first of those may make the later ones needless.
        let first_unconfirmed = modules.iter().position(|module| is_unconfirmed(&digest(module)));
        let needed = &modules[..first_unconfirmed.map_or(modules.len(), |place| place + 1)];
        needed.iter().map(|module| self.admission(module, cancel).map(Some)).collect()
    }

    fn record(&self, key: String, answer: Answer) -> Result<Admission> {
        let (admission, stored) = match answer {
            Answer::Valid => (Admission::Valid, Some("valid")),
            Answer::Invalid(said) if self.is_input_error(&said) => (Admission::SameError, Some("same")),
            Answer::Invalid(said) => (Admission::Refused(said), Some("invalid")),
            // That may be the machine's fault and not the module's.
            Answer::Broken(how) => (Admission::Refused(format!("the validator {how}")), None),
        };
        if let (Some(journal), Some(value)) = (&self.journal, stored) {
            journal.append(&key, value)?;
        }
        self.admissions().insert(key, admission.clone());
        Ok(admission)
    }

    /// The validator stops at its first error, so that is the only one in what it `said`.
    fn is_input_error(&self, said: &str) -> bool {
        self.input_error.as_ref().is_some_and(|lines| lines.iter().all(|line| line.is_in(said)))
    }

    fn admissions(&self) -> MutexGuard<'_, HashMap<String, Admission>> {
        self.admissions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gate<anyhow::Error> for ValidatorGate {
    fn admit(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<anyhow::Error>> {
        self.admission(module, cancel).map_err(into_halt)
    }

    fn admit_together(
        &self,
        modules: &[&[u8]],
        cancel: &Cancel,
    ) -> Result<Option<Vec<Admission>>, Halt<anyhow::Error>> {
        self.admissions_together(modules, cancel).map_err(into_halt)
    }
}
