//! `report.md`. Its own wording avoids words that shaders like to use as names, such as `input` and `result`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::audience::{Readers, SPAN_CHARS};
use super::markdown::{block, shorten, span};
use super::packing::{Packing, is_text};
use super::{ASSEMBLY, BINARY, FILES, FORMAT_NAME, FORMAT_VERSION, Facts, REPRO, WRITTEN};
use crate::failure::Evidence;
use crate::module::Version;
use crate::pattern::pattern;
use crate::process::shell_line;
use crate::tools::validator::Answer;
use crate::tools::version;
use crate::workflow::Validity;

/// GitHub's limit for an issue is in characters; no text has more of those than of bytes.
const MAX_BYTES: usize = 65_536;
/// Of each quoted text. All of them fit the limit together, even at four bytes a character or with fences as long.
const QUOTE_CHARS: usize = 2_400;
const MAX_TOOLS: usize = 8;

pub fn report(facts: &Facts, packing: &Packing, assembly: Option<&str>) -> String {
    let script = script(facts, packing);
    let head = [failure(facts, packing, script.as_ref()), versions(facts, script.as_ref()), module(facts)].join("\n");
    let foot = format!("\n<!-- {FORMAT_NAME} {FORMAT_VERSION} -->\n");
    let listing = match assembly.map(|assembly| block("spirv", assembly)) {
        Some(listing) if head.len() + listing.len() + foot.len() < MAX_BYTES => listing,
        Some(_) => format!("It is too long to paste; see `{ASSEMBLY}`.\n"),
        None => format!("It has no assembly; see `{BINARY}`.\n"),
    };
    format!("{head}\n{listing}{foot}")
}

/// The user's script among the bundle's files.
struct Script {
    place: PathBuf,
    text: String,
}

fn script(facts: &Facts, packing: &Packing) -> Option<Script> {
    packing.command.words().iter().take(if facts.findings.failure.checks().is_script() { 3 } else { 1 }).find_map(
        |word| {
            let place = Path::new(word).strip_prefix(".").unwrap_or(Path::new(word));
            let source = packing.files.get(place).filter(|source| is_text(source))?;
            Some(Script {
                place: place.to_owned(),
                text: String::from_utf8_lossy(&fs::read(source).ok()?).into_owned(),
            })
        },
    )
}

fn failure(facts: &Facts, packing: &Packing, script: Option<&Script>) -> String {
    let (findings, readers) = (facts.findings, Readers { secrets: facts.secrets, packing });
    let symptoms = findings.failure.symptoms();
    let what: Vec<String> = symptoms.iter().take(4).map(|symptom| symptom.describe(&readers)).collect();
    let (what, bytes) = (what.join(" and "), facts.findings.result.bytes());
    let command = packing.command.typed(Path::new(BINARY), Path::new(WRITTEN));
    let mut text = format!(
        "# {} {what} on a {bytes}-byte SPIR-V module\n\nTo reproduce it, run on the module below:\n\n{}",
        span(&title(&packing.command.words(), script), SPAN_CHARS),
        quote("sh", &command)
    );
    if findings.tries > 1 {
        text += &format!("\nIt is flaky: try up to {} runs.\n", findings.tries);
    }
    if let Some(run) = findings.showing_run() {
        let printed = [run.stdout.trim_end(), run.stderr.trim_end()].join("\n");
        text += &match printed.trim_matches('\n') {
            "" => "\nIt prints nothing.\n".to_owned(),
            printed => format!("\nIt prints:\n\n{}", quote("text", &tool_output(printed, facts))),
        };
    }
    if let Some(run) = findings.showing_run() {
        let evidence = Evidence { case: &findings.result, run, cancel: &findings.cancel_writing };
        for exhibit in symptoms.iter().flat_map(|symptom| symptom.exhibits(evidence, &readers).unwrap_or_default()) {
            text += &format!("\n{}\n\n{}", exhibit.caption, quote("text", &tool_output(&exhibit.text, facts)));
        }
    }
    // An anonymous bundle holds the script once, where the user is told to look.
    if let Some(script) = script.filter(|script| facts.secrets.is_none() && script.text.len() <= QUOTE_CHARS) {
        let name = span(&Path::new(FILES).join(&script.place).to_string_lossy(), SPAN_CHARS);
        text += &format!("\nThe script is {name}:\n\n{}", block("", &script.text));
    }
    text + &format!("\nIn the attached bundle, `{REPRO}` does that and exits with 0 if the bug shows.\n")
}

/// The script's name, or the tool's with its options.
fn title(words: &[OsString], script: Option<&Script>) -> String {
    let program = script.map(|script| script.place.as_path()).or(words.first().map(Path::new));
    let options = words.iter().skip(1).map(|word| word.to_string_lossy());
    let options = options.filter(|word| word.starts_with('-') && !matches!(&**word, "-o" | "--output"));
    let name = program.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    [name].into_iter().chain(options).collect::<Vec<_>>().join(" ")
}

/// Of the well-known tools that the command or its script names, and of the validator.
fn versions(facts: &Facts, script: Option<&Script>) -> String {
    pattern!(WORD, r"[\w./+-]+");
    let in_script = script.iter().flat_map(|script| WORD.find_iter(&script.text)).map(|word| word.as_str().into());
    let validator =
        facts.findings.validity[0].as_ref().map(|validity| validity.validator.program.clone().into_os_string());
    let mut tools = BTreeMap::new();
    for word in facts.findings.command.words().into_iter().chain(in_script).chain(validator) {
        let Some(name) = Path::new(&word).file_name().and_then(|name| name.to_str()) else { continue };
        if tools.len() < MAX_TOOLS && !tools.contains_key(name) {
            let program = if name == word { word.clone().into() } else { facts.folder().locate(Path::new(&word)) };
            tools.extend(
                version::of_known_tool(&program, &facts.findings.cancel_writing)
                    .map(|version| (name.to_owned(), version)),
            );
        }
    }
    let mut text = "## Versions\n\n".to_owned();
    for (name, version) in tools {
        text += &format!("- {}: {}\n", span(&name, SPAN_CHARS), span(&tool_output(&version, facts), SPAN_CHARS));
    }
    text + &format!("- OS: {} on {}\n", std::env::consts::OS, std::env::consts::ARCH)
}

fn module(facts: &Facts) -> String {
    let version =
        Version::of(facts.findings.result.first_module()).map_or_else(String::new, |version| format!(" {version}"));
    let mut text = format!(
        "## The module\n\nspirv-shrink {} reduced it from {} to {} bytes. It is SPIR-V{version}",
        env!("CARGO_PKG_VERSION"),
        facts.findings.input.bytes(),
        facts.findings.result.bytes()
    );
    let Some(Validity { validator, answer, .. }) = &facts.findings.validity[0] else {
        return text + " and was not validated.\n";
    };
    let name = validator.program.file_name().unwrap_or_default().to_owned();
    let environment =
        validator.environment.as_ref().map_or_else(String::new, |name| format!(" for {}", span(name, SPAN_CHARS)));
    let validator = span(&tool_output(&shell_line(&[vec![name], validator.args.clone()].concat()), facts), SPAN_CHARS);
    text += &match answer {
        Answer::Valid => format!(", and valid{environment} according to {validator}.\n"),
        Answer::Invalid(said) => {
            format!(", and invalid{environment}. {validator} says:\n\n{}", quote("text", &tool_output(said, facts)))
        }
        Answer::Broken(how) => format!(". On it, {validator} {how}.\n"),
    };
    text
}

/// With the bundle's file names in place of the sandbox's, and without secrets.
fn tool_output(text: &str, facts: &Facts) -> String {
    pattern!(SANDBOX, r"/sandbox/run/(candidate|out)\.spv");
    let text = SANDBOX.replace_all(text, |found: &regex::Captures| if &found[1] == "out" { WRITTEN } else { BINARY });
    // Colour codes go first, since one may stand in the middle of a secret.
    let text = anstream::adapter::strip_str(&text).to_string();
    facts.secrets.map_or_else(|| text.clone(), |secrets| secrets.hide_in_output(&text))
}

fn quote(language: &str, text: &str) -> String {
    block(language, &shorten(text, QUOTE_CHARS))
}
