//! `report.md`. Its own wording avoids words that shaders like to use as names, such as `input` and `result`.

mod passages;
mod run_output;
mod versions;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::audience::BundleReaders;
use super::content::BundleContent;
use super::layout::{AMBER, FILES, FORMAT_NAME, FORMAT_VERSION, OWN_REPRO, WRITTEN, assembly_name, binary_name};
use super::markdown::{SPAN_CHARS, block, span};
use super::packing::Packing;
use crate::module::Version;
use crate::process::{UserCommand, is_text, shell_line};
use crate::tools::validator::Answer;
use crate::workflow::{NamedLine, SourceLead, Validity};
use passages::{Passage, QUOTE_CHARS, fitted, quote};
use run_output::{RunOutput, tool_output};

/// The title names at most this many symptoms.
const MAX_SYMPTOMS: usize = 4;
/// Trackers take titles of about 250 characters.
const TITLE_ERROR_CHARS: usize = 140;

/// The user's script among the bundle's files.
struct PackedScript {
    place: PathBuf,
    text: String,
}

pub fn report(content: &BundleContent, packing: &Packing) -> String {
    let readers = BundleReaders { content, packing };
    let script = packed_script(content, packing, &packing.command);
    let seen = content.findings.evidence().map(|evidence| RunOutput::of(&readers, evidence));
    let error = seen.as_ref().and_then(|seen| seen.error(content));
    let mut passages = vec![Passage::needed(opening(&readers, script.as_ref(), error.as_deref()))];
    passages.extend(seen.iter().flat_map(|seen| seen.passages(content)).map(Passage::optional));
    passages.extend(good_command(content, packing).map(Passage::needed));
    // An anonymous bundle has the user's own text only in `files`, which they are told to read.
    if content.secrets.is_none() {
        passages.extend(source_lines(content).map(Passage::optional));
        passages.extend(own_text(content, script.as_ref()).into_iter().map(Passage::optional));
    }
    passages.push(Passage::needed(guide_to_bundle(content)));
    let script_text = script.as_ref().map_or("", |script| &script.text);
    let good_script = packing.good.as_ref().and_then(|good| packed_script(content, packing, good));
    let good_script = good_script.map(|script| script.text).unwrap_or_default();
    passages.push(Passage::needed(format!("\n{}", versions::section(content, script_text, &good_script))));
    for index in 0..content.listings.len() {
        passages.push(Passage::optional(about_module(content, index)));
        passages.push(listing(content, index));
    }
    passages.push(Passage::needed(format!("\n<!-- {FORMAT_NAME} {FORMAT_VERSION} -->\n")));
    fitted(&passages)
}

fn packed_script(content: &BundleContent, packing: &Packing, command: &UserCommand) -> Option<PackedScript> {
    // An interpreter and an option of it may come before a test script.
    let reach = if content.findings.experiment.checks.is_script() { 3 } else { 1 };
    command.words().iter().take(reach).find_map(|word| {
        let place = Path::new(word).strip_prefix(".").unwrap_or(Path::new(word));
        let bytes = fs::read(packing.files.get(place)?).ok().filter(|bytes| is_text(bytes))?;
        Some(PackedScript { place: place.to_owned(), text: String::from_utf8_lossy(&bytes).into_owned() })
    })
}

/// The title and the command.
fn opening(readers: &BundleReaders, script: Option<&PackedScript>, error: Option<&str>) -> String {
    let BundleReaders { content, packing } = readers;
    let findings = content.findings;
    let culprit = match findings.device() {
        Some(device) => device.name.clone(),
        None => short_command(&packing.command.words(), script),
    };
    let symptoms = findings.failure.symptoms().iter().take(MAX_SYMPTOMS);
    let what = symptoms.map(|symptom| symptom.describe(readers)).collect::<Vec<_>>().join(" and ");
    let (count, bytes) = (findings.result.modules().len(), findings.result.bytes());
    let size = match count {
        1 => format!("a {bytes}-byte SPIR-V module"),
        _ => format!("{count} SPIR-V modules of {bytes} bytes"),
    };
    let subject = match count {
        _ if findings.result.is_whole_file() => span(&content.tested[0].name, SPAN_CHARS),
        1 => "the module below".to_owned(),
        _ => "the modules below".to_owned(),
    };
    let error = error.map_or_else(String::new, |error| format!(": {}", span(error, TITLE_ERROR_CHARS)));
    let mut text = format!(
        "# {} {what} on {size}{error}\n\nTo reproduce it, run on {subject}:\n\n{}",
        span(&culprit, SPAN_CHARS),
        typed(&packing.command, content)
    );
    if findings.tries > 1 {
        text += &format!("\nIt is flaky: try up to {} runs.\n", findings.tries);
    }
    text
}

fn typed(command: &UserCommand, content: &BundleContent) -> String {
    let names: Vec<&Path> = content.tested.iter().map(|file| Path::new(&file.name)).collect();
    quote("sh", &command.typed_for(&names, Path::new(WRITTEN)))
}

fn good_command(content: &BundleContent, packing: &Packing) -> Option<String> {
    Some(format!("\nThis good command does not have the bug:\n\n{}", typed(packing.good.as_ref()?, content)))
}

/// The script's name, or the tool's with its options.
fn short_command(words: &[OsString], script: Option<&PackedScript>) -> String {
    let program = script.map(|script| script.place.as_path()).or(words.first().map(Path::new));
    let options = words.iter().skip(1).map(|word| word.to_string_lossy());
    let options = options.filter(|word| word.starts_with('-') && !matches!(&**word, "-o" | "--output"));
    let name = program.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    [name].into_iter().chain(options).collect::<Vec<_>>().join(" ")
}

fn source_lines(content: &BundleContent) -> Option<String> {
    let SourceLead::Lines { named, .. } = &content.findings.source_lead else { return None };
    let row = |NamedLine { short_place, text, .. }: &NamedLine| {
        format!("{short_place}  {}", text.as_deref().unwrap_or_default())
    };
    let rows: Vec<String> = named.iter().map(|line| row(line).trim_end().to_owned()).collect();
    Some(format!("\nThe remaining code came from:\n\n{}", quote("text", &rows.join("\n"))))
}

/// The user's script and their whole file, where those are short.
fn own_text(content: &BundleContent, script: Option<&PackedScript>) -> Vec<String> {
    const WHOLE_FILE_BYTES: usize = 4 * QUOTE_CHARS;
    let mut passages = Vec::new();
    if let Some(script) = script.filter(|script| script.text.len() <= QUOTE_CHARS) {
        let name = span(&Path::new(FILES).join(&script.place).to_string_lossy(), SPAN_CHARS);
        passages.push(format!("\nThe script is {name}:\n\n{}", block("", &script.text)));
    }
    let file = &content.tested[0];
    if content.findings.result.is_whole_file() && file.bytes.len() <= WHOLE_FILE_BYTES {
        let text = String::from_utf8_lossy(&file.bytes);
        passages.push(format!("\nThis is {}:\n\n{}", span(&file.name, SPAN_CHARS), block("", &text)));
    }
    passages
}

fn guide_to_bundle(content: &BundleContent) -> String {
    let mut text =
        format!("\n`{OWN_REPRO}` in the attached bundle runs the command, and exits with 0 if the bug shows.\n");
    if let Some(written) = &content.written {
        text += &format!("`{}` is what the command wrote.\n", written.name);
    }
    if let Some(Ok(amber)) = &content.amber {
        text += &format!("`amber {AMBER}` builds the same pipeline, with no need for spirv-shrink.\n");
        for gap in &amber.gaps {
            text += &format!("It has a limit: {}.\n", span(&content.shareable(gap), 3 * SPAN_CHARS));
        }
    }
    text
}

fn about_module(content: &BundleContent, index: usize) -> String {
    let findings = content.findings;
    let module = &findings.result.modules()[index];
    let heading = match content.listings.len() {
        1 => "The module".to_owned(),
        _ => format!("The module `{}`", binary_name(index)),
    };
    let version = Version::of(module).map_or_else(String::new, |version| format!(" {version}"));
    let text = format!(
        "\n## {heading}\n\nspirv-shrink {} reduced it from {} to {} bytes. It is SPIR-V{version}",
        env!("CARGO_PKG_VERSION"),
        findings.input.modules()[index].len(),
        module.len()
    );
    let Some(Validity { validator, answer, .. }) = &findings.validity[index] else {
        return text + " and was not validated.\n";
    };
    let name = validator.program.file_name().unwrap_or_default().to_owned();
    let environment =
        validator.environment.as_ref().map_or_else(String::new, |name| format!(" for {}", span(name, SPAN_CHARS)));
    let validator = span(&content.shareable(&shell_line(&[vec![name], validator.args.clone()].concat())), SPAN_CHARS);
    text + &match answer {
        Answer::Valid => format!(", and valid{environment} according to {validator}.\n"),
        Answer::Invalid(said) => {
            format!(", and invalid{environment}. {validator} says:\n\n{}", quote("text", &tool_output(said, content)))
        }
        Answer::Broken(how) => format!(". On it, {validator} {how}.\n"),
    }
}

fn listing(content: &BundleContent, index: usize) -> Passage {
    match &content.listings[index] {
        Ok(listing) => Passage {
            text: format!("\n{}", block("spirv", listing)),
            stand_in: Some(format!("\nIt is too long to paste; see `{}`.\n", assembly_name(index))),
        },
        Err(_) => Passage::needed(format!("\nIt has no assembly; see `{}`.\n", binary_name(index))),
    }
}
