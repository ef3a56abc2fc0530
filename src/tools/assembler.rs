//! `spirv-as` and `spirv-dis`, with the promise that text and words stay the same module.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{ErrorKind, Seek, Write};
use std::process::{Command, Output};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::cancel::Cancel;
use crate::pattern::pattern;

const HEADER_WORDS: usize = 5;
/// How many instructions are singled out as raw words before the whole module is written that way.
const MAX_RAW_INSTRUCTIONS: usize = 16;

/// A SPIR-V version, major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

impl Version {
    pub const NEWEST: Self = Self(1, 6);

    /// Every released version, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=Self::NEWEST.1).map(|minor| Self(1, minor))
    }

    /// The version in the header of a little-endian module.
    pub fn of(module: &[u8]) -> Option<Self> {
        Some(Self(*module.get(6)?, *module.get(5)?))
    }

    /// Writes this version into the header of a little-endian module.
    pub fn stamp(self, module: &mut [u8]) {
        (module[6], module[5]) = (self.0, self.1);
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// Why `spirv-as` did not take a text.
#[derive(Debug)]
pub struct Rejection {
    /// Counted from 1, as `spirv-as` does: a line break inside a string starts no new line.
    pub line: Option<usize>,
    pub message: String,
}

/// Assembles `text` to little-endian bytes, keeping its numeric ids. The outer error is a tool that cannot be run.
pub fn assemble(text: &str, version: Version) -> Result<Result<Vec<u8>, Rejection>> {
    pattern!(ERROR, r"(?m)^error: (\d+): \d+: (.*)");

    let environment = format!("spv{}", version.clamp(Version(1, 0), Version::NEWEST));
    let arguments = ["--preserve-numeric-ids", "--target-env", &environment, "-o", "-"];
    let Output { status, stdout: mut module, stderr } = run("spirv-as", &arguments, text.as_bytes())?;
    if status.success() && module.len() >= HEADER_WORDS * 4 {
        version.stamp(&mut module);
        return Ok(Ok(module));
    }
    let stderr = String::from_utf8_lossy(&stderr);
    Ok(Err(match ERROR.captures(&stderr) {
        Some(found) => Rejection { line: found[1].parse().ok(), message: found[2].trim().to_owned() },
        None => Rejection { line: None, message: format!("spirv-as ended with {status}. {}", stderr.trim()) },
    }))
}

/// Assembly that gives the instructions of `module` back word for word under `spirv-as --preserve-numeric-ids`.
///
/// Ids get friendly names where that changes no number, unless the text is to be `anonymous`: a name such as `%float`
/// may be a string of the input as well. The assembler picks the generator word and the id bound itself, so those two
/// stand in the header comment only.
pub fn disassemble(module: &[u8], anonymous: bool) -> Result<String> {
    let listing = Listing::new(module, anonymous)?;
    if !anonymous && let Ok(statements) = listing.statements(&BTreeSet::new(), &[])? {
        let text = listing.header() + &statements.concat();
        if listing.first_difference(&text)?.is_none() {
            return Ok(text);
        }
    }
    let mut raw = BTreeSet::new();
    while raw.len() <= MAX_RAW_INSTRUCTIONS {
        let culprit = match listing.statements(&raw, &["--raw-id"])? {
            Err(culprit) => culprit,
            Ok(statements) => {
                let text = listing.header() + &statements.concat();
                let Some(culprit) = listing.first_difference(&text)? else { return Ok(text) };
                culprit
            }
        };
        if !raw.insert(culprit) {
            break;
        }
    }
    let text = listing.header() + &listing.instructions.iter().map(|words| listing.raw(words)).collect::<String>();
    ensure!(listing.first_difference(&text)?.is_none(), "no assembly gives this module back; write it as a binary");
    Ok(text)
}

/// How a listing is written.
#[derive(Clone, Copy)]
pub struct ListingStyle<'a> {
    pub anonymous: bool,
    /// By the index of the instruction.
    pub comments: &'a BTreeMap<usize, String>,
}

impl Default for ListingStyle<'_> {
    fn default() -> Self {
        static NONE: BTreeMap<usize, String> = BTreeMap::new();
        Self { anonymous: false, comments: &NONE }
    }
}

pub fn listing(module: &[u8], style: &ListingStyle, cancel: &Cancel) -> Result<String> {
    cancel.check()?;
    disassemble(module, style.anonymous)
}

/// A module cut into instructions, on its way to text.
struct Listing {
    header: Vec<u32>,
    version: Version,
    instructions: Vec<Vec<u32>>,
    anonymous: bool,
}

impl Listing {
    fn new(module: &[u8], anonymous: bool) -> Result<Self> {
        let mut header = words(module);
        let (Some(version), true) =
            (Version::of(module), header.len() > HEADER_WORDS && module.len().is_multiple_of(4))
        else {
            bail!("assembly cannot hold a module that is empty or ends in the middle of a word; write it as a binary");
        };
        let body = header.split_off(HEADER_WORDS);
        let (mut instructions, mut rest) = (Vec::new(), body.as_slice());
        while let Some(first) = rest.first() {
            let (instruction, tail) = rest.split_at(((first >> 16) as usize).clamp(1, rest.len()));
            instructions.push(instruction.to_vec());
            rest = tail;
        }
        Ok(Self { header, version, instructions, anonymous })
    }

    fn bound(&self) -> u32 {
        self.header[3]
    }

    fn header(&self) -> String {
        let (version, generator, bound) = (self.version, self.header[2], self.bound());
        let mut header = format!("; SPIR-V\n; Version: {version}\n; Generator: {generator:#010x}\n; Bound: {bound}\n");
        // Its words may be names in the input.
        if !self.anonymous {
            header += &format!("; spirv-as --preserve-numeric-ids --target-env spv{version}\n");
        }
        header
    }

    /// One text for each instruction, those in `raw` as plain words; or the index of one that `spirv-dis` refuses.
    fn statements(&self, raw: &BTreeSet<usize>, options: &[&str]) -> Result<Result<Vec<String>, usize>> {
        pattern!(STATEMENT, r#"(?s)(?:[^"\n]|"(?:[^"\\]|\\.)*")+\n"#);
        pattern!(ERROR, r"^error: (\d+):");

        let decoded: Vec<usize> = (0..self.instructions.len()).filter(|index| !raw.contains(index)).collect();
        let words = self.header.iter().chain(decoded.iter().flat_map(|&index| &self.instructions[index]));
        let bytes: Vec<u8> = words.flat_map(|word| word.to_le_bytes()).collect();
        let output = run("spirv-dis", &[&["--no-header", "--no-color"], options].concat(), &bytes)?;
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            let ordinal = ERROR.captures(&stderr).and_then(|found| found[1].parse::<usize>().ok());
            return Ok(Err(ordinal.and_then(|n| decoded.get(n.checked_sub(1)?).copied()).unwrap_or(0)));
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let mut printed = STATEMENT.find_iter(&text);
        let statement = |(index, words): (usize, &Vec<u32>)| {
            let line = if raw.contains(&index) { None } else { printed.next() };
            line.map_or_else(|| self.raw(words), |line| line.as_str().to_owned())
        };
        Ok(Ok(self.instructions.iter().enumerate().map(statement).collect()))
    }

    /// An instruction as `!word`s. A word that could be an id is written as one, so that the bound covers it.
    fn raw(&self, words: &[u32]) -> String {
        let spell = |(index, &word): (usize, &u32)| match index > 0 && word > 0 && word < self.bound() {
            true => format!(" %{word}"),
            false => format!(" !{word:#010x}"),
        };
        format!("{:14}{}\n", "", words.iter().enumerate().map(spell).collect::<String>())
    }

    /// The index of the first instruction that `text` does not give back.
    fn first_difference(&self, text: &str) -> Result<Option<usize>> {
        let module = match assemble(text, self.version)? {
            Ok(module) => words(&module),
            Err(rejection) => {
                return Ok(Some(rejection.line.unwrap_or(0).saturating_sub(self.header().lines().count() + 1)));
            }
        };
        let mut rest = &module[HEADER_WORDS..];
        for (index, instruction) in self.instructions.iter().enumerate() {
            let Some(tail) = rest.strip_prefix(instruction.as_slice()) else { return Ok(Some(index)) };
            rest = tail;
        }
        Ok((!rest.is_empty()).then_some(0))
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks_exact(4).map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]])).collect()
}

/// Feeds `input` to `program` from a nameless file, so that no pipe fills up and nothing is left behind.
fn run(program: &str, arguments: &[&str], input: &[u8]) -> Result<Output> {
    let stdin = tempfile::tempfile()
        .and_then(|mut file| file.write_all(input).and_then(|()| file.rewind()).map(|()| file))
        .context("cannot write to the temporary folder; make room there or set TMPDIR")?;
    Command::new(program).args(arguments).arg("-").stdin(stdin).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            anyhow!("assembly needs {program}, which is not on PATH; install SPIRV-Tools (package spirv-tools)")
        }
        _ => anyhow!("cannot start {program}: {error}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Assembles `text`, and checks that its disassembly gives the same module, header included.
    fn round_trip(text: &str) -> String {
        let module = assemble(text, Version(1, 2)).unwrap().unwrap();
        let listing = disassemble(&module, false).unwrap();
        assert_eq!(assemble(&listing, Version(1, 2)).unwrap().unwrap(), module, "{listing}");
        listing
    }

    #[test]
    fn ids_have_names_unless_that_would_renumber_them() {
        assert!(round_trip("%1 = OpTypeVoid %2 = OpTypeBool").contains("%bool = OpTypeBool"));
        assert!(round_trip("%9 = OpTypeVoid %2 = OpTypeBool").contains("%2 = OpTypeBool"));
    }

    #[test]
    fn nan_payloads_and_escapes_come_back() {
        let listing = round_trip(
            "%1 = OpString \"a\\\\b \\\"c\\\"\r\n;ü\" %2 = OpTypeFloat 32 %3 = OpTypeFloat 16 %4 = OpTypeFloat 64
             %5 = OpConstant %2 !0x7f800001 %6 = OpConstant %2 !0xffc12345 %7 = OpConstant %3 !0x7c01
             %8 = OpConstant %4 !1 !0x7ff00000 %9 = OpConstant %2 !0x80000001",
        );
        assert!(listing.contains("OpString \"a"));
    }

    #[test]
    fn only_what_has_no_text_is_written_as_words() {
        let unknown_opcode = "!0x00037abc %1 !0xdeadbeef";
        let bytes_after_a_string = "!0x00030005 %1 !0x61610061";
        let no_utf8 = "!0x00030005 %1 !0x0000fffe";
        for odd in [unknown_opcode, bytes_after_a_string, no_utf8] {
            let listing = round_trip(&format!("OpCapability Shader {odd} %1 = OpTypeVoid"));
            assert!(listing.contains(odd) && listing.contains("OpCapability") && listing.contains("OpTypeVoid"));
        }
    }

    #[test]
    fn a_wrong_word_count_comes_back_and_half_a_word_is_an_error() {
        round_trip("OpCapability Shader !0 !0 %1 = OpTypeVoid !0x00090005 %1");
        let module = assemble("OpCapability Shader", Version::NEWEST).unwrap().unwrap();
        assert!(
            disassemble(&module[..module.len() - 1], false).unwrap_err().to_string().contains("write it as a binary")
        );
    }
}
