//! The texts around the options. `-h` fits a screen with what most people need, and `--help` has everything.

use clap::Arg;

pub const ABOUT: &str = "Shrinks a SPIR-V module to a small one that shows the same failure.";

pub const LONG_ABOUT: &str = "\
Shrinks a SPIR-V module to a small one that shows the same failure.

The command is the failing tool itself, with a built-in check, or else a script that exits with 0 if the failure \
shows. It gets the module's path as its last argument, or wherever {} stands; {out} stands for a path that it may \
write to. Each run works in a private copy of the current folder. A failure in a Vulkan driver needs no command.";

pub const USAGE: &str = "\
spirv-shrink <INPUT> -o <OUTPUT> [OPTIONS] [--] <COMMAND>...
       spirv-shrink <INPUT> -o <OUTPUT> [OPTIONS] --vulkan
       spirv-shrink --run <INPUT> [--vulkan]";

pub const EXAMPLES: &str = "\
Examples ({} is the module, {out} a file to write; --help has every option):
  spirv-shrink in.spv -o small.spv --crash -- spirv-opt -O {} -o {out}
  spirv-shrink in.spv -o small.amber --vulkan
  spirv-shrink crashes/ -o bugs/ --crash -- naga {} out.wgsl
  spirv-shrink in.spv -o small.spvasm ./interesting.sh";

pub const LONG_EXAMPLES: &str = "\
Examples:
  A crash:
    spirv-shrink in.spv -o small.spv --crash -- spirv-opt -O {} -o {out}
  Whatever goes wrong on a driver, as a script for its developers:
    spirv-shrink in.spv -o small.amber --vulkan
  A miscompile, and the pass that is to blame:
    spirv-shrink in.spv -o small.spv --find-pass --wrong-result \\
      -- spirv-opt -O {} -o {out}
  A regression:
    spirv-shrink in.spv -o small.spv --good \"old/naga {} out.wgsl\" --crash \\
      -- naga {} out.wgsl
  One result for each different crash in a folder:
    spirv-shrink crashes/ -o bugs/ --crash -- naga {} out.wgsl
  Your own script, with the result as assembly:
    spirv-shrink in.spv -o small.spvasm ./interesting.sh

Exit status:
  0      the result shows the failure, or --run has run
  1      an error
  2      wrong usage
  3      --anonymize had to leave text
  4      --run found undefined behaviour
  5      --run cannot run this module here
  128+N  stopped by signal N";

/// What `-h` shows, each in few enough words for 80 columns.
const EVERYDAY: [(&str, &str); 19] = [
    ("input", "A module in any form, or a folder of them"),
    ("command", "The tool, or a script that exits with 0 on the failure"),
    ("output", "The result: *.spv, *.spvasm, *.amber or a folder"),
    ("crash", "The tool dies in the same place"),
    ("grep", "The tool prints a match"),
    ("same_error", "The tool fails with the same message"),
    ("hang", "The tool is still running after this long"),
    ("slow", "The tool uses this much processor time"),
    ("bad_output", "The tool writes an invalid module to {out}"),
    ("wrong_result", "The driver, or {out}, computes a wrong result"),
    ("good", "A second command that must still succeed"),
    ("find_pass", "First find the guilty pass of spirv-opt"),
    ("vulkan", "Reduce whatever goes wrong on a Vulkan driver"),
    ("run", "Run the module once, and print what it computes"),
    ("jobs", "Runs at once [default: the cores]"),
    ("timeout", "Kill a longer run [default: from the first run]"),
    ("state", "Store progress here, to resume from"),
    ("anonymize", "Leave no name or text of the input in the result"),
    ("report", "Write a bundle for a bug tracker"),
];

/// Moves the description of an option to `--help`, and gives it a short one for `-h` or hides it there.
pub fn shorten(option: Arg) -> Arg {
    match EVERYDAY.iter().find(|(id, _)| option.get_id() == id) {
        Some((_, short)) => {
            let long = option.get_help().cloned().unwrap_or_default();
            option.long_help(long).help(short)
        }
        None => option.hide_short_help(true),
    }
}
