//! `repro.sh`: the command and its checks in plain POSIX shell.

use std::ffi::OsStr;
use std::path::MAIN_SEPARATOR_STR;

use bstr::ByteSlice;

use super::audience::BundleReaders;
use super::content::BundleContent;
use super::driver_variables::driver_variables;
use super::layout::{FILES, FORMAT_NAME, FORMAT_VERSION, WRITTEN};
use super::packing::{Packing, is_bare};
use crate::failure::shell::word as quote;
use crate::process::{UserCommand, WordPart, word_parts};
use crate::vulkan::NO_SETUP;

/// The script's own words are few and short, since each might be a name in an anonymous module: even
/// `mktemp` holds a common one.
pub fn script(content: &BundleContent, packing: &Packing) -> Vec<u8> {
    // A shell line gets its paths as text, so they must not depend on what TMPDIR holds.
    let is_shell_line = packing.good.iter().chain([&packing.command]).any(|it| matches!(it, UserCommand::ShellLine(_)));
    let scratch = if is_shell_line { "/tmp" } else { "${TMPDIR:-/tmp}" };
    let mut script = ShellScript::default();
    script.line(format!(
        r#"#!/bin/sh
# Exits with 0 if the bug shows, with 1 if not. ({FORMAT_NAME} {FORMAT_VERSION})
dir=$(dirname -- "$0") tmp={scratch}/repro.$$
mkdir -m 700 "$tmp" || exit 2
trap 'rm -rf "$tmp"' EXIT
trap 'exit 2' HUP INT TERM
ulimit -c 0"#
    ));
    for (index, file) in content.tested.iter().enumerate() {
        script.push(format!("{}=$tmp/run/", variable(index)));
        script.push(quote(&file.name));
        script.push(" ");
    }
    script.line(format!("out=$tmp/run/{WRITTEN} log=$tmp/log"));
    for variable in driver_variables(content).iter().filter(|variable| variable.is_portable) {
        script.push(format!("export {}=", variable.name));
        script.line(quote(&variable.value));
    }
    link_tools(&mut script, packing);
    let (failure, readers) = (&content.findings.failure, BundleReaders { content, packing });
    start_function(&mut script, "try", &readers, &packing.command);
    script.line(bstr::join(" &&\n    ", failure.shell_tests(&readers)));
    script.line("}");
    let mut on_success =
        format!("echo '{}' && exit 0", failure.shell_gap().unwrap_or_else(|| "The bug shows.".to_owned()));
    if let Some(good) = &packing.good {
        define_good(&mut script, &readers, good);
        on_success = format!("{{ good || exit 1; }} && {on_success}");
    }
    script.line(match content.findings.tries {
        1 => format!("\ntry && {on_success}"),
        tries => format!("\nn=0\nwhile [ $((n += 1)) -le {tries} ]; do\n  try && {on_success}\ndone"),
    });
    script.line("echo \"The bug does not show (exit $rc).\"\nexit 1");
    script.0
}

/// A function that runs `command` in a fresh folder, up to where its tests follow.
fn start_function(script: &mut ShellScript, name: &str, readers: &BundleReaders, command: &UserCommand) {
    let BundleReaders { content, packing } = readers;
    script.line(format!("\n{name}() {{"));
    script.push(r#"  rm -rf "$tmp/run" && mkdir -p "$tmp/run/cwd" && cp --"#);
    for file in &content.tested {
        script.push(r#" "$dir"/"#);
        script.push(quote(&file.name));
    }
    script.line(r#" "$tmp/run" || exit 2"#);
    if !packing.files.is_empty() {
        script.line(format!(r#"  cp -R -- "$dir/{FILES}/." "$tmp/run/cwd" && chmod -R u+w "$tmp/run" || exit 2"#));
    }
    script.push(r#"  (cd "$tmp/run/cwd" && "#);
    run_command(script, content, command);
    script.line(
        r#") </dev/null >"$log.1" 2>"$log.2"
  rc=$?
  { cat "$log.1"; [ ! -s "$log.1" ] || echo; cat "$log.2"; } | tee "$log""#,
    );
    script.push("  ");
}

/// `good` succeeds if the good command does, and shows no symptom. A maintainer who lacks it can still see the bug.
fn define_good(script: &mut ShellScript, readers: &BundleReaders, command: &UserCommand) {
    let findings = readers.content.findings;
    start_function(script, "good", readers, command);
    // A script of the bundle that lacks a helper ends with 127 too, and must not pass.
    if command.words().first().is_some_and(|program| is_bare(program)) {
        script.line(r#"[ "$rc" -ne 127 ] || { echo 'The good command was not found.'; return; }"#);
        script.push("  ");
    }
    if findings.good_device().is_some() {
        script
            .line(format!(r#"! grep -q '{NO_SETUP}' "$log" || {{ echo 'The good device was not found.'; return; }}"#));
        script.push("  ");
    }
    script.push(r#"[ "$rc" -eq 0 ]"#);
    // A script's success is the failure, so it says nothing about another command.
    let symptoms = if findings.experiment.checks.is_script() { &[] } else { findings.failure.symptoms() };
    for symptom in symptoms {
        script.push(" &&\n    ! { ");
        script.push(bstr::join(" &&\n      ", symptom.shell_tests(readers)));
        script.push("; } >/dev/null 2>&1");
    }
    script.line(" && return");
    script.line(r#"  echo "The good command fails too (exit $rc).""#);
    script.line("  return 1\n}");
}

/// Bytes, as a file name need not be UTF-8.
#[derive(Default)]
struct ShellScript(Vec<u8>);

impl ShellScript {
    fn push(&mut self, text: impl AsRef<[u8]>) {
        self.0.extend(text.as_ref());
    }

    fn line(&mut self, text: impl AsRef<[u8]>) {
        self.push(text);
        self.push("\n");
    }
}

/// On this machine the command finds the very programs that were tested; on another, those on PATH.
fn link_tools(script: &mut ShellScript, packing: &Packing) {
    if packing.tools.is_empty() {
        return;
    }
    script.line(r#"mkdir "$tmp/bin" && PATH=$tmp/bin:$PATH"#);
    for (name, tool) in &packing.tools {
        script.push("ln -s ");
        script.push(quote(tool.as_os_str().as_encoded_bytes()));
        script.push(r#" "$tmp/bin"/"#);
        script.line(quote(name.as_encoded_bytes()));
    }
}

fn run_command(script: &mut ShellScript, content: &BundleContent, command: &UserCommand) {
    if let Some(bytes) = content.findings.config.running.limits.memory {
        script.push(format!("ulimit -v {} && ", bytes.div_ceil(1024)));
    }
    script.push("exec ");
    for symptom in content.findings.failure.symptoms() {
        script.push(symptom.shell_prefix());
    }
    let words = match command {
        UserCommand::Words(words) => words.clone(),
        UserCommand::ShellLine(line) => vec!["sh".into(), "-c".into(), line.clone()],
    };
    script.push(quote(words[0].as_encoded_bytes().replace(MAIN_SEPARATOR_STR, "/")));
    for word in &words[1..] {
        script.push(" ");
        script.push(with_paths(word, content.tested.len()));
    }
}

/// One word for the shell, with the script's variables in place of the marks.
fn with_paths(word: &OsStr, file_count: usize) -> Vec<u8> {
    if word.is_empty() {
        return quote("");
    }
    let mut spelt = Vec::new();
    for part in word_parts(word.as_encoded_bytes(), file_count) {
        match part {
            WordPart::Text(text) => spelt.extend(quote(text)),
            WordPart::File(index) => spelt.extend(format!(r#""${}""#, variable(index)).bytes()),
            WordPart::Output => spelt.extend(br#""$out""#),
        }
    }
    spelt
}

/// The variable that holds the path of a tested file: `spv`, `spv2` and so on.
fn variable(index: usize) -> String {
    if index == 0 { "spv".to_owned() } else { format!("spv{}", index + 1) }
}
