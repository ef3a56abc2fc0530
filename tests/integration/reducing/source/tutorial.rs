//! `docs/tutorial.md` is followed step by step.

use std::fs;

use regex::Regex;

use crate::common::{Outcome, PROGRAM, Workspace, assemble, project_file};

/// The tutorial's bug, so that it stays when the real one is mended: peeling crashes on a loop that is still there.
const OPTIMIZER: &str = r#"
case " $* " in *' --loop-peeling '*)
  for word; do shift; [ "$word" = --loop-peeling ] || set -- "$@" "$word"; done
  "$0" "$@" || exit
  ! spirv-dis "$word" | grep -q OpLoopMerge || kill -SEGV $$
  exit
esac"#;

/// Any text may stand for `...`, and any number for a size, count or time. The number of a source line must be right.
fn pattern(line: &str) -> Regex {
    let varying = Regex::new(r"\.\.\.|\b[0-9.]+(-byte| bytes| to|%| runs| s\b)").unwrap();
    let (mut pattern, mut end) = ("^".to_owned(), 0);
    for found in varying.captures_iter(line) {
        let whole = found.get(0).unwrap();
        pattern += &regex::escape(&line[end..whole.start()]);
        pattern += &found.get(1).map_or(".*".to_owned(), |unit| format!("[0-9.]+{}", unit.as_str()));
        end = whole.end();
    }
    Regex::new(&format!("{pattern}{}$", regex::escape(&line[end..]))).unwrap()
}

/// Runs each command of a transcript. The lines under it must be among those that it prints, in their order.
fn run(workspace: &Workspace, transcript: &str) {
    for step in format!("\n{transcript}").split("\n$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap();
        let script = format!("exec 2>&1; {}", command.replace("spirv-shrink ", r#""$0" "#));
        let output = Outcome::of(workspace.command("sh").args(["-c", &script, PROGRAM])).stdout;
        let mut printed = output.lines();
        for line in expected.lines() {
            assert!(printed.any(|it| pattern(line).is_match(it)), "`{command}` does not print {line:?}:\n{output}");
        }
    }
}

fn patch(workspace: &Workspace, diff: &str) {
    for hunk in diff.split("@@\n") {
        let side = |other: char| -> String {
            hunk.lines().filter(|line| !line.starts_with(other)).map(|line| format!("{}\n", &line[1..])).collect()
        };
        let source = workspace.text("source.frag");
        assert!(source.contains(&side('+')), "{hunk}");
        workspace.write("source.frag", source.replace(&side('+'), &side('-')));
    }
}

#[test]
#[cfg_attr(windows, ignore = "its transcript is of a shell on Linux")]
fn each_step_gives_the_output_that_is_shown() {
    let workspace = Workspace::new();
    workspace.stand_in("spirv-opt", OPTIMIZER);
    workspace.write("source.frag", fs::read(project_file("examples/loop-peeling/source.frag")).unwrap());
    let page = fs::read_to_string(project_file("docs/tutorial.md")).unwrap();
    let blocks: Vec<(&str, &str)> = page.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n')).collect();
    assert!(blocks.len() >= 6);
    for (language, text) in blocks {
        match language {
            "console" => run(&workspace, text),
            "diff" => patch(&workspace, text),
            // A better search may end elsewhere, but the module that is shown must have the bug.
            "spirv" => {
                workspace.write("shown.spv", assemble(text, "spv1.0"));
                run(&workspace, "$ spirv-opt --loop-peeling shown.spv -o peeled.spv; echo $?\n139");
            }
            other => panic!("nothing checks a block of {other:?}"),
        }
    }
}
