//! Fits the user's data to one input: its names, its entry points, and the data that its AmberScript states.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use spirv::Op;

use super::amber_data::StatedData;
use super::data::DataChoice;
use crate::analysis::interface::EntryPoint;
use crate::data::{DataError, Members, Setting};
use crate::input::TestCase;
use crate::module::Module;

/// One way to run an input.
pub struct PreparedInput {
    /// It holds for every candidate, since nothing in it depends on a name.
    pub data: DataChoice,
    /// The entry point to run is its first, unless the user has named one.
    pub case: TestCase,
    /// For the user, if this way is taken.
    pub notes: Vec<String>,
}

impl DataChoice {
    /// The ways to run an input, in the order in which to try them: one, or on a device one for each entry point.
    pub fn for_input(&self, case: &TestCase, is_on_device: bool) -> Result<Vec<PreparedInput>> {
        let stated = case.script.as_ref().and_then(|script| StatedData::of(&script.text, script.line));
        let unchanged = || PreparedInput { data: self.clone(), case: case.clone(), notes: Vec::new() };
        let is_plain = !is_on_device && stated.is_none() && self.named.is_empty();
        let Some(modules) = (!is_plain).then(|| parse_all(case).ok()).flatten() else { return Ok(vec![unchanged()]) };

        let wanted = stated.as_ref().and_then(|stated| stated.entry.as_deref());
        let mut prepared = Vec::new();
        for position in self.entry_points_to_try(&modules[0], wanted, is_on_device) {
            let (mut input, mut modules) = (unchanged(), modules.clone());
            if let Some(EntryPoint { name, stage, .. }) = move_to_front(&mut modules[0], position) {
                input.case = case.with_module(0, &modules[0].to_bytes());
                input.notes.push(format!("the entry point is {name:?} ({stage:?}); it now comes first in the module"));
            }
            if let Some(stated) = &stated {
                input.notes.push(input.data.take_stated(stated, &modules[0]));
            }
            // `check` has refused a name that no entry point has. In a triage, a module may lack it.
            let _ = input.data.resolve_names(&modules);
            if is_on_device {
                input.data.write_stated_files().context("cannot save the data of the AmberScript; check --work-dir")?;
            }
            prepared.push(input);
        }
        Ok(prepared)
    }

    /// Whether the user's input has a use for each option, with any one of its entry points.
    pub fn check(&self, case: &TestCase) -> Result<()> {
        self.check_entry_points(case, true)
    }

    /// The same for a single run, which takes only one entry point.
    pub fn check_for_run(&self, case: &TestCase) -> Result<()> {
        self.check_entry_points(case, case.script.is_some())
    }

    fn check_entry_points(&self, case: &TestCase, tries_all: bool) -> Result<()> {
        if self.may_be_unused || (!self.options.names_a_target() && self.named.is_empty()) {
            return Ok(());
        }
        let modules = parse_all(case)?;
        let mut first_error = None;
        for position in self.entry_points_to_try(&modules[0], None, tries_all) {
            let mut modules = modules.clone();
            move_to_front(&mut modules[0], position);
            let checked = self.options.check(&Vec::from_iter(&modules));
            match checked.and_then(|()| self.clone().resolve_names(&modules)) {
                Ok(()) => return Ok(()),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        first_error.map_or(Ok(()), |error| Err(self.with_files(error)))
    }

    /// Positions among the module's entry points. There is at least one.
    fn entry_points_to_try(&self, module: &Module, wanted: Option<&str>, tries_all: bool) -> Vec<usize> {
        let all: Vec<EntryPoint> = EntryPoint::all(&module.instructions).collect();
        match wanted.and_then(|wanted| all.iter().position(|entry| entry.name == wanted)) {
            _ if self.options.entry.is_some() => vec![0],
            Some(position) => vec![position],
            None if tries_all => (0..all.len().max(1)).collect(),
            None => vec![0],
        }
    }

    /// Turns each name of `--set` into a place. It goes on after a name that fails, and gives the first error.
    fn resolve_names(&mut self, modules: &[Module]) -> Result<(), DataError> {
        let mut named = std::mem::take(&mut self.named);
        let mut outcome = Ok(());
        // The constants come first, since they may set the lengths of arrays, and so which elements have names.
        for takes_members in [false, true] {
            if named.is_empty() {
                break;
            }
            let members = Members::of(&Vec::from_iter(modules), &self.options)?;
            for text in named.extract_if(.., |text| takes_members || members.names_a_constant(text)) {
                outcome = outcome.and(self.options.set_by_name(&text, &members));
            }
        }
        outcome
    }

    /// Takes what the user has not given, and says so.
    fn take_stated(&mut self, stated: &StatedData, module: &Module) -> String {
        let options = &mut self.options;
        for (binding, bytes) in &stated.buffers {
            options.buffers.entry(*binding).or_insert_with(|| bytes.clone());
        }
        options.push_constants = options.push_constants.take().or(stated.push_constants.clone());
        options.groups = stated.groups.filter(|_| !self.has_groups).unwrap_or(options.groups);
        for constant in options.interface(module).map(|interface| interface.spec_constants).unwrap_or_default() {
            if let Some(&bits) = stated.specializations.get(&constant.spec_id) {
                let setting = Setting { scalar: constant.scalar, bits: constant.scalar.truncate(bits.into()) };
                options.specializations.entry(constant.spec_id).or_insert(setting.value());
            }
        }
        let taken = "the buffers, specialization constants and dispatch are the AmberScript's";
        match &stated.not_taken[..] {
            [] => taken.to_owned(),
            left => format!("{taken}. Not taken: {}", left.join("; ").escape_debug()),
        }
    }

    /// A run on a driver is another process, which needs each buffer as a file.
    fn write_stated_files(&mut self) -> std::io::Result<()> {
        let buffers = self.options.buffers.iter().filter(|(binding, _)| !self.buffer_files.contains_key(binding));
        let mut unwritten = Vec::from_iter(buffers.map(|(binding, bytes)| (Some(*binding), bytes)));
        unwritten.extend(
            self.options
                .push_constants
                .iter()
                .filter(|_| self.push_constants_file.is_none())
                .map(|bytes| (None, bytes)),
        );
        if unwritten.is_empty() {
            return Ok(());
        }
        let folder = tempfile::Builder::new().prefix("spirv-shrink-data-").tempdir_in(&self.work_dir)?;
        for (binding, bytes) in unwritten {
            let file =
                folder.path().join(binding.map_or("push.bin".to_owned(), |binding| format!("buffer-{binding}.bin")));
            fs::write(&file, bytes)?;
            match binding {
                Some(binding) => drop(self.buffer_files.insert(binding, file)),
                None => self.push_constants_file = Some(file),
            }
        }
        self.stated_files = Some(Arc::new(folder));
        Ok(())
    }

    /// Names the file that an error is about.
    fn with_files(&self, error: DataError) -> anyhow::Error {
        let file = match &error {
            DataError::TooShort { binding: Some(binding), .. } | DataError::NoSuchBuffer { binding, .. } => {
                self.buffer_files.get(binding)
            }
            DataError::TooShort { .. } | DataError::NoPushConstants => self.push_constants_file.as_ref(),
            _ => None,
        };
        match file {
            Some(file) => anyhow::Error::new(error).context(format!("cannot use {}", file.display())),
            None => error.into(),
        }
    }
}

fn parse_all(case: &TestCase) -> Result<Vec<Module>> {
    Ok(case.modules().iter().map(|module| Module::parse(module)).collect::<Result<_, _>>()?)
}

/// Makes the entry point at this position the first, so that it is run with no `--entry`, whatever it comes to be
/// called. Gives it if it has moved.
fn move_to_front(module: &mut Module, position: usize) -> Option<EntryPoint> {
    let all = module.instructions.iter().enumerate().filter(|(_, each)| each.op == Op::EntryPoint);
    let indices: Vec<usize> = all.filter(|(_, each)| EntryPoint::of(each).is_some()).map(|(index, _)| index).collect();
    let (first, chosen) = (*indices.first()?, *indices.get(position).filter(|_| position > 0)?);
    module.instructions[first..=chosen].rotate_right(1);
    EntryPoint::of(&module.instructions[first])
}
