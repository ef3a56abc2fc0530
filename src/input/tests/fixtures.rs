//! One module, and the ways to wrap it and to read it back.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;

use crate::cancel::Cancel;
use crate::input::{Input, InputFile, Reading};
use crate::module::words::to_words;

pub const MODULE: &[u8] = include_bytes!("samples/source.spv");
/// It has a string of several lines that holds an opcode, quotes, a blank line and a code fence.
pub const TEXT: &str = include_str!("samples/source.spvasm");

/// With no options, and a validator that accepts all.
pub fn reading() -> Reading<'static> {
    static CANCEL: LazyLock<Cancel> = LazyLock::new(Cancel::new);
    Reading { version: None, is_valid: &|_| Ok(true), target_env: None, cancel: &CANCEL }
}

pub fn open(content: impl AsRef<[u8]>) -> Result<InputFile> {
    InputFile::holding(Path::new("sample"), content.as_ref().to_vec())
}

pub fn read_last(content: impl AsRef<[u8]>, reading: &Reading) -> Result<Input> {
    let file = open(content)?;
    file.module(file.count() - 1, reading)
}

pub fn read(text: &str) -> Input {
    read_last(text, &reading()).unwrap_or_else(|error| panic!("{error:#}\n{text}"))
}

pub fn read_all(content: impl AsRef<[u8]>) -> Vec<Vec<u8>> {
    let file = open(content).unwrap();
    (0..file.count()).map(|index| file.module(index, &reading()).unwrap().module).collect()
}

#[track_caller]
pub fn error_of(content: &[u8]) -> String {
    format!("{:#}", read_last(content, &reading()).expect_err(&String::from_utf8_lossy(content)))
}

/// The files of `samples` whose names start with `prefix`, in order.
pub fn samples(prefix: &str) -> Vec<Vec<u8>> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/input/tests/samples")).unwrap();
    let chosen = folder.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut samples: Vec<_> = chosen.map(|entry| fs::read(entry.path()).unwrap()).collect();
    samples.sort();
    samples
}

#[track_caller]
pub fn assert_same(text: &str) {
    assert!(read(text).module == MODULE, "another module was read from:\n{text}");
}

#[track_caller]
pub fn assert_blames(line: usize, text: &str) {
    let error = error_of(text.as_bytes());
    assert!(error.contains(&format!("sample: line {line}: ")), "not line {line}: {error}\n{text}");
}

pub fn each_line(text: &str, wrap: impl Fn(usize, &str) -> String) -> String {
    text.lines().zip(1..).map(|(line, number)| wrap(number, line) + "\n").collect()
}

pub fn headless() -> &'static str {
    TEXT[TEXT.find("OpCapability").unwrap()..].trim_end()
}

pub fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

pub fn words() -> impl Iterator<Item = u32> {
    to_words(MODULE)
}

pub fn hex_rows() -> String {
    let words: Vec<String> = words().map(|word| format!("{word:#010x},")).collect();
    words.chunks(6).map(|row| row.join(" ") + "\n").collect()
}

pub const MARGINS: &[fn(usize, &str) -> String] = &[
    |_, line| line.to_owned(),
    |_, line| format!("    {line}"),
    |_, line| format!("> > {line}").trim_end().to_owned(),
    |_, line| format!("+{line}"),
    |_, line| format!("// {line}"),
    |_, line| format!("# {line}"),
    |_, line| format!("{line}\r"),
    |n, line| format!("{n:6}\t{line}"),
    |n, line| format!("{n:>3} | {line}"),
    |n, line| format!("shader.spvasm:{n}:{line}"),
    |n, line| format!("[{:8.3}] [{}] {line}", n as f64 * 7.7, ["INFO", "DEBUG"][n % 2]),
    |n, line| format!("03-04 05:06:{n:02}.120  4711  {:x} I vulkan  : {line}", 0x7f00 + n * 3),
    |n, line| format!("\x1b[2m{n}ms\x1b[0m app: {line}\r"),
];
