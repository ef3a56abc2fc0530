//! The tests by which `repro.sh` finds a wrong result.

use std::path::Path;

use super::IN_OUTPUT;
use crate::data::DataOptions;
use crate::evaluate::{Mismatch, OutputName};
use crate::failure::shell;
use crate::failure::symptom::Audience;

/// Reduces once more, but with no step, and with a tool that hands over `{out}`. That succeeds if `{out}` is wrong.
pub fn tool_tests(data: &DataOptions, evaluator: &Path, audience: &dyn Audience) -> Vec<Vec<u8>> {
    let DataOptions { seed, buffers, push_constants, specializations, groups: [x, y, z], entry, .. } = data;
    let mut tests = vec![br#"mkdir -p "$tmp/run/data" && cp -- "$out" "$tmp/run/data/out""#.to_vec()];
    let mut options = vec![format!("--seed={seed}"), format!("--groups={x},{y},{z}")];
    options.extend(entry.iter().map(|name| format!("--entry={name}")));
    options.extend(specializations.iter().map(|(id, value)| format!("--spec={id}={value}")));
    options.extend(data.settings().iter().map(|setting| format!("--set={setting}")));
    let mut add_file = |name: &str, bytes: &[u8]| {
        let escaped: String = bytes.iter().map(|byte| format!(r"\{byte:o}")).collect();
        tests.push(format!(r#"printf '{escaped}' >"$tmp/run/data/{name}""#).into_bytes());
    };
    for (binding, bytes) in buffers {
        add_file(&binding.to_string(), bytes);
        options.push(format!("--buffer={binding}={binding}"));
    }
    if let Some(bytes) = push_constants {
        add_file("push", bytes);
        options.push("--push-constants=push".to_owned());
    }
    let program = shell::word(audience.program(evaluator).as_encoded_bytes());
    let options = bstr::join(" ", options.iter().map(shell::word));
    let rest =
        br#" --allow-unused-data --wrong-result --step-limit=0 "$spv" -o same.spv -- sh -c 'cp out "$1"' {} {out})"#;
    // Of all that this reduction prints, only the wrong value is of use. If it fails, all of it may be.
    let log = r#""$tmp/run/data/log""#;
    let show = format!(" 2>{log}; then grep -A 1 '^{IN_OUTPUT}' {log} || true; else cat {log} >&2; false; fi");
    tests.push([br#"if (cd "$tmp/run/data" && exec "#, &program[..], b" ", &options, rest, show.as_bytes()].concat());
    tests
}

/// Picks the value out of the JSON in the log, and succeeds if it is not among those allowed.
pub fn driver_tests(mismatch: &Mismatch) -> Vec<Vec<u8>> {
    let key = match mismatch.output {
        OutputName::Buffer(binding) | OutputName::Image(binding) => binding.to_string().replace('.', "[.]"),
        OutputName::Location(location) => location.to_string(),
        OutputName::BuiltIn(_) => return vec![b"false".to_vec()],
    };
    let word =
        |index: usize| format!(r#"$(sed -n 's/^.*"{key}":\[\([^]]*\)\].*$/\1/p' "$log" | cut -d , -f {})"#, index + 1);
    let (first, bits) = (mismatch.offset / 4, 8 * mismatch.size);
    let mut tests = vec![format!(r#"v={} && [ -n "$v" ]"#, word(first))];
    match bits {
        64 => tests.push(format!("v=$((v | {} << 32))", word(first + 1))),
        32 => {}
        _ => tests.push(format!("v=$((v >> {} & {}))", mismatch.offset % 4 * 8, (1u32 << bits) - 1)),
    }
    let (low, high) = (mismatch.allowed.start(), mismatch.allowed.end());
    if mismatch.is_float {
        // With its sign in front, the bits of a float are in the order of the floats.
        tests.push(format!("v=$(((1 - 2 * (v >> {} & 1)) * (v & {})))", bits - 1, (1u64 << (bits - 1)) - 1));
        tests.push(format!(r#"{{ [ "$v" -lt {low} ] || [ "$v" -gt {high} ]; }}"#));
    } else {
        tests.push(format!(r#"[ "$v" -ne {low} ]"#));
    }
    tests.into_iter().map(String::into_bytes).collect()
}
