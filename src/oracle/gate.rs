//! The validator's gate: no candidate may be more invalid than the input.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;

use super::case_oracle::into_halt;
use crate::cancel::Cancel;
use crate::engine::{Admission, Gate, Halt};
use crate::failure::message::{self, Line};
use crate::process::{digest, text_head};
use crate::store::Journal;
use crate::threads::lock;
use crate::tools::validator::{Answer, Validator};

pub struct ValidatorGate {
    /// With the environment that was chosen for the input.
    pub validator: Validator,
    /// The input's first error, if it is invalid.
    pub input_error: Option<Vec<Line>>,
    /// What the validator said against a valid input under Vulkan's rules.
    pub against_vulkan: Option<String>,
    /// By the module's digest. They outlast one pass of the engine, since going back replays it.
    known: Mutex<HashMap<String, Knowledge>>,
    journal: Option<Journal>,
    takes_folders: OnceLock<bool>,
    /// A script may have rules of its own that it applies only to a single file.
    is_script: bool,
}

/// What the validator has said of a module.
#[derive(Clone, PartialEq)]
enum Knowledge {
    Sure(Admission),
    /// A script has passed it among others. It is shown to the script again, alone, once it is needed.
    PassedInFolder,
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
        let known = Mutex::new(HashMap::from([(digest(input), Knowledge::Sure(admission))]));
        Opening::Ready(Box::new(Self {
            is_script: text_head(&validator.program).is_some(),
            validator,
            input_error,
            against_vulkan,
            known,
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
            lock(&self.known).insert(key.to_owned(), Knowledge::Sure(admission));
        })?;
        self.journal = Some(journal);
        Ok(())
    }

    /// All that the validator has to say of a module. One that is known to be valid is not shown to it again.
    pub fn answer(&self, module: &[u8], cancel: &Cancel) -> Result<Answer> {
        if self.knowledge(&digest(module)) == Some(Knowledge::Sure(Admission::Valid)) {
            return Ok(Answer::Valid);
        }
        self.validator.ask(module, cancel)
    }

    fn knowledge(&self, key: &str) -> Option<Knowledge> {
        lock(&self.known).get(key).cloned()
    }

    fn admission(&self, key: &str, module: &[u8], cancel: &Cancel) -> Result<Admission> {
        match self.knowledge(key) {
            Some(Knowledge::Sure(admission)) => Ok(admission),
            Some(Knowledge::PassedInFolder) | None => self.record(key, self.validator.ask(module, cancel)?),
        }
    }

    fn admissions_together(&self, modules: &[&[u8]], cancel: &Cancel) -> Result<Option<Vec<Admission>>> {
        let keys: Vec<String> = modules.iter().map(|module| digest(module)).collect();
        let is_new = |(key, _): &(&String, &[u8])| self.knowledge(key).is_none();
        let (new_keys, new): (Vec<_>, Vec<_>) = keys.iter().zip(modules.iter().copied()).filter(is_new).unzip();
        if new.len() > 1 {
            let Some(answers) = self.ask_together(&new, cancel)? else { return Ok(None) };
            for (key, answer) in new_keys.into_iter().zip(answers) {
                let is_refusal = matches!(&answer, Answer::Invalid(said) if !self.is_input_error(said));
                if self.is_script && !is_refusal {
                    lock(&self.known).entry(key.clone()).or_insert(Knowledge::PassedInFolder);
                } else {
                    self.record(key, answer)?;
                }
            }
        }
        let mut admissions = Vec::new();
        for (key, module) in keys.iter().zip(modules) {
            let needs_own_start = self.knowledge(key) == Some(Knowledge::PassedInFolder);
            admissions.push(self.admission(key, module, cancel)?);
            // This answer may make the later ones needless.
            if needs_own_start {
                break;
            }
        }
        Ok(Some(admissions))
    }

    fn ask_together(&self, modules: &[&[u8]], cancel: &Cancel) -> Result<Option<Vec<Answer>>> {
        if self.takes_folders.get().is_none() {
            _ = self.takes_folders.set(self.validator.takes_folders(cancel)?);
        }
        if self.takes_folders.get() == Some(&true) { self.validator.ask_together(modules, cancel) } else { Ok(None) }
    }

    fn record(&self, key: &str, answer: Answer) -> Result<Admission> {
        let (admission, stored) = match answer {
            Answer::Valid => (Admission::Valid, Some("valid")),
            Answer::Invalid(said) if self.is_input_error(&said) => (Admission::SameError, Some("same")),
            Answer::Invalid(said) => (Admission::Refused(said), Some("invalid")),
            // That may be the machine's fault and not the module's.
            Answer::Broken(how) => (Admission::Refused(format!("the validator {how}")), None),
        };
        if let (Some(journal), Some(value)) = (&self.journal, stored) {
            journal.append(key, value)?;
        }
        lock(&self.known).insert(key.to_owned(), Knowledge::Sure(admission.clone()));
        Ok(admission)
    }

    /// The validator stops at its first error, so that is the only one in what it `said`.
    fn is_input_error(&self, said: &str) -> bool {
        self.input_error.as_ref().is_some_and(|lines| lines.iter().all(|line| line.is_in(said)))
    }
}

impl Gate<anyhow::Error> for ValidatorGate {
    fn admit(&self, module: &[u8], cancel: &Cancel) -> Result<Admission, Halt<anyhow::Error>> {
        self.admission(&digest(module), module, cancel).map_err(into_halt)
    }

    fn admit_together(
        &self,
        modules: &[&[u8]],
        cancel: &Cancel,
    ) -> Result<Option<Vec<Admission>>, Halt<anyhow::Error>> {
        self.admissions_together(modules, cancel).map_err(into_halt)
    }
}
