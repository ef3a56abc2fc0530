//! The folder of `--other-failures`: `1.spv` beside `1.txt`, and so on.
//!
//! A resume does not meet the failures again that an earlier reduction has met, so the folder is only ever added to.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::oracle::OtherFailure;
use crate::output::{Destination, ReadFiles, numbered};

const OPTION: &str = "--other-failures";

pub fn write(folder: &Path, others: &[OtherFailure], read: &ReadFiles, cancel: &Cancel) -> Result<()> {
    for OtherFailure { failure, case } in others {
        let signature = failure.signature().fingerprint();
        let last_line = format!("Signature: {signature}\n");
        let files = case.files(cancel)?;
        let module_path = |number: usize| folder.join(number.to_string()).with_extension(&*files[0].extension);
        let text_path = |number: usize| folder.join(format!("{number}.txt"));
        let is_its_own = |number: usize| fs::read_to_string(text_path(number)).is_ok_and(|it| it.ends_with(&last_line));
        let is_free = |number: usize| !text_path(number).exists() && !module_path(number).exists();
        let number = (1..).find(|&number| is_free(number) || is_its_own(number)).expect("numbers do not run out");

        let paths: Vec<_> = (0..files.len()).map(|index| numbered(&module_path(number), index)).collect();
        let old_bytes: Option<u64> = paths.iter().map(|path| Some(path.metadata().ok()?.len())).sum();
        let new_bytes: u64 = files.iter().map(|file| file.content.len() as u64).sum();
        if old_bytes.is_some_and(|old| old <= new_bytes) {
            continue;
        }
        for (path, file) in paths.iter().zip(&files) {
            Destination::check(path, OPTION, read)?.write(&file.content, true)?;
        }
        let text = format!("The command {}\n\n{last_line}", failure.description());
        Destination::check(&text_path(number), OPTION, read)?.write(text.as_bytes(), true)?;
    }
    Ok(())
}
