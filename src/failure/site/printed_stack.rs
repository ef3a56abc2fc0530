//! Reading a stack that a tool has printed itself, as sanitizers and LLVM do.

use crate::pattern::pattern;
use crate::process::{FunctionName, StackFrame};

// Such as `#1 0x55 in fold(int) /src/fold.cpp:12:3` or `#1 0x55  (/bin/tool+0x1a2b) (BuildId: 12ab)`.
pattern!(
    FRAME,
    r"(?x) ^\s* \#(?<number>[0-9]+) \s+ (?: 0x[0-9a-fA-F]+ \s+ )? (?: in\s )?
      (?<function>.*?)
      (?: \s* (?<source> [^\s()]+ :[0-9]+ | <null> | [^\s()]* /[^\s()]+ ) )?
      (?: \s* \( (?<file>[^()]+) \+0x (?<offset>[0-9a-fA-F]+) \) )?
      (?: \s* \(BuildId:.*\) )? \s* $"
);
// The sources of the C library and of the sanitizers, for frames that name no library.
pattern!(RUNTIME_SOURCE, r"libsanitizer/|compiler-rt/|\bsysdeps/|\b(nptl|csu)/");

/// The first stack in `output`, without the frames that are known to be the runtime's by their source.
pub fn first_in(output: &str) -> Vec<StackFrame> {
    let lines = output.lines().map(|line| FRAME.captures(line));
    let from_innermost = lines.skip_while(|frame| frame.as_ref().is_none_or(|frame| &frame["number"] != "0"));
    let mut frames = Vec::new();
    for frame in from_innermost.map_while(|frame| frame) {
        let part = |group| frame.name(group).map_or("", |part| part.as_str());
        if RUNTIME_SOURCE.is_match(part("source")) {
            continue;
        }
        // All that comes before is the handler that prints the stack.
        if part("function").contains("SignalHandler") {
            frames.clear();
            continue;
        }
        let offset = u64::from_str_radix(part("offset"), 16).unwrap_or(0);
        frames.push(StackFrame {
            file: part("file").rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            is_in_program: false,
            offset,
            // Where a source line is printed in the place of an offset, that must do.
            instruction: if offset == 0 { line_number(part("source")) } else { offset },
            function: function_name(part("function")),
        });
    }
    frames
}

fn line_number(source: &str) -> u64 {
    source.split(':').find_map(|part| part.parse().ok()).unwrap_or(0)
}

fn function_name(printed: &str) -> Option<FunctionName> {
    if matches!(printed, "" | "<null>" | "(<unknown module>)") {
        return None;
    }
    let name = printed.replace("(anonymous namespace)::", "");
    let mut start = 0;
    let mut depth = 0;
    let mut end = name.len();
    // Outside the brackets of templates, a space ends the return type and a round bracket begins the parameters.
    for (place, letter) in name.char_indices() {
        match letter {
            _ if name[start..place].ends_with("operator") => break,
            '<' => depth += 1,
            '>' => depth -= 1,
            ' ' if depth == 0 => start = place + 1,
            '(' if depth == 0 => {
                end = place;
                break;
            }
            _ => {}
        }
    }
    Some(FunctionName { symbol: printed.to_owned(), readable: name[start..end].to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(output: &str) -> Vec<String> {
        first_in(output).iter().map(StackFrame::to_string).collect()
    }

    #[test]
    fn a_sanitizers_first_stack_is_read_with_and_without_symbols() {
        let output = "READ of size 4
    #0 0x7f in __interceptor_memcpy ../../src/libsanitizer/common.inc:827
    #1 0x55 in void std::swap<int, a b>(int&, int&) /usr/include/move.h:9
    #2 0x55 in opt::(anonymous namespace)::Fold(int, char) const /src/fold.cpp:12:3
    #3 0x55 in main (/tmp/tool+0x121c)
    #4 0x55  (/tmp/tool+0x10a0) (BuildId: 12ab)
    #5 worker <null> (tool+0x11)

freed here:
    #0 0x55 in other x.c:1";
        assert_eq!(names(output), ["std::swap<int, a b>", "opt::Fold", "main", "tool+0x10a0", "worker"]);
    }

    #[test]
    fn the_handler_that_prints_a_stack_is_no_part_of_it() {
        let output = " #0 0x01 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so+0x1)
 #1 0x02 SignalHandler(int) Signals.cpp:0:0
 #2 0x03 llvm::Value::getType() const (/lib/libLLVM.so+0x3)";
        assert_eq!(names(output), ["llvm::Value::getType"]);
    }
}
