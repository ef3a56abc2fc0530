//! The best test case so far, on disk, in the form that the output's name asks for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::destination::Destination;
use super::read_files::ReadFiles;
use crate::cancel::Cancel;
use crate::input::TestCase;
use crate::observer::Observer;
use crate::process::GivenFile;
use crate::tools::assembler::{self, ListingStyle};
use crate::vulkan::amber::AmberScript;

/// A comment for some instructions of a module, by their index.
pub type Comments = BTreeMap<usize, String>;

type MakeAmber<'a> = &'a dyn Fn() -> Result<AmberScript>;

/// One state of the output.
#[derive(Clone)]
pub struct OutputVersion {
    pub case: TestCase,
    /// For each module, if there are any.
    pub comments: Vec<Comments>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputForm {
    /// The files as the command gets them: binaries, or a whole file.
    AsTested,
    Assembly,
    /// One script for all modules.
    Amber,
}

pub struct Output {
    pub form: OutputForm,
    pub destinations: Vec<Destination>,
    /// Where the modules go as binaries if they cannot be put into the form.
    spares: Vec<Destination>,
    is_anonymous: bool,
    /// What was written last, to the destinations or else to the spares.
    contents: Vec<Arc<[u8]>>,
    /// Why the spares are in use.
    trouble: Option<anyhow::Error>,
    /// What the last AmberScript could not express.
    gaps: Vec<String>,
}

impl OutputForm {
    pub fn for_name(name: &Path) -> Self {
        match name.extension().and_then(|extension| extension.to_str()) {
            Some("spvasm") => Self::Assembly,
            Some("amber") => Self::Amber,
            _ => Self::AsTested,
        }
    }
}

impl OutputVersion {
    pub fn of(case: &TestCase) -> Self {
        Self { case: case.clone(), comments: Vec::new() }
    }
}

impl Output {
    /// Checks the names for a test case of so many files.
    pub fn check(name: &Path, form: OutputForm, count: usize, read: &ReadFiles, is_anonymous: bool) -> Result<Self> {
        let names: Vec<PathBuf> = (0..count).map(|index| numbered(name, index)).collect();
        let check = |name: &PathBuf| Destination::check(name, "-o", read);
        let files = if form == OutputForm::Amber { &names[..1] } else { &names[..] };
        let destinations = files.iter().map(check).collect::<Result<Vec<_>>>()?;
        let is_stream = destinations[0].file().is_none();
        ensure!(!is_stream || files.len() == 1, "--with writes several files; give -o the name of a plain file");
        let mut spares = Vec::new();
        if form != OutputForm::AsTested {
            for mut name in names {
                name.as_mut_os_string().push(".spv");
                spares.push(check(&name)?);
            }
        }
        Ok(Self { form, spares, is_anonymous, ..Self::as_tested(destinations) })
    }

    pub fn as_tested(destinations: Vec<Destination>) -> Self {
        Self {
            form: OutputForm::AsTested,
            destinations,
            spares: Vec::new(),
            is_anonymous: false,
            contents: Vec::new(),
            trouble: None,
            gaps: Vec::new(),
        }
    }

    pub fn is_as_asked(&self) -> bool {
        self.trouble.is_none()
    }

    /// The files that hold the last version.
    pub fn holders(&self) -> &[Destination] {
        if self.is_as_asked() { &self.destinations } else { &self.spares }
    }

    pub fn write(
        &mut self,
        version: &OutputVersion,
        amber: MakeAmber,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<()> {
        let had_trouble = self.trouble.is_some();
        let (contents, trouble) = match self.render(version, amber, cancel) {
            Ok(contents) => (contents, None),
            Err(why) if self.spares.is_empty() => return Err(why),
            Err(why) => (as_tested(&version.case, cancel)?, Some(why)),
        };
        let places = if trouble.is_none() { &self.destinations } else { &self.spares };
        for (place, content) in places.iter().zip(&contents) {
            place.write(content, false)?;
        }
        (self.contents, self.trouble) = (contents, trouble);
        if !had_trouble {
            self.warn_of_trouble(observer);
        } else if self.is_as_asked() {
            for spare in &self.spares {
                let _ = fs::remove_file(&spare.name);
            }
        }
        Ok(())
    }

    /// Writes the last version once more, now so that it reaches the disk. A stream gets it only here.
    pub fn finish(&self, observer: &dyn Observer) -> Result<()> {
        self.warn_of_trouble(observer);
        for gap in &self.gaps {
            observer.warn(&format!("the AmberScript differs from the run: {gap}"));
        }
        self.holders().iter().zip(&self.contents).try_for_each(|(place, content)| place.write(content, true))
    }

    pub fn has_content(&self) -> bool {
        !self.contents.is_empty()
    }

    fn render(&mut self, version: &OutputVersion, amber: MakeAmber, cancel: &Cancel) -> Result<Vec<Arc<[u8]>>> {
        match self.form {
            OutputForm::AsTested => as_tested(&version.case, cancel),
            OutputForm::Amber => {
                let AmberScript { text, gaps } = amber()?;
                self.gaps = gaps;
                Ok(vec![text.into_bytes().into()])
            }
            OutputForm::Assembly => {
                let none = Comments::new();
                let mut listings = Vec::new();
                for (index, module) in version.case.modules().iter().enumerate() {
                    let comments = version.comments.get(index).unwrap_or(&none);
                    let style = ListingStyle { anonymous: self.is_anonymous, comments };
                    listings.push(assembler::listing(module, &style, cancel)?.into_bytes().into());
                }
                Ok(listings)
            }
        }
    }

    fn warn_of_trouble(&self, observer: &dyn Observer) {
        if let Some(why) = &self.trouble {
            let (wanted, spare) = (self.destinations[0].name.display(), self.spares[0].name.display());
            observer.warn(&format!("{wanted} cannot hold the best module, so it is in {spare} as a binary: {why:#}"));
        }
    }
}

fn as_tested(case: &TestCase, cancel: &Cancel) -> Result<Vec<Arc<[u8]>>> {
    // A large module is not worth a second copy.
    let content = |(file, module): (GivenFile, &Arc<[u8]>)| {
        if *file.content == **module { Arc::clone(module) } else { file.content.into() }
    };
    Ok(case.files(cancel)?.into_iter().zip(case.modules()).map(content).collect())
}

/// `small.spv` for the first module, `small.2.spv` for the second.
pub fn numbered(name: &Path, index: usize) -> PathBuf {
    if index == 0 {
        return name.to_owned();
    }
    let mut extension = std::ffi::OsString::from((index + 1).to_string());
    if let Some(own) = name.extension() {
        extension.push(".");
        extension.push(own);
    }
    name.with_extension(extension)
}
