//! A marker stands in every source of private text. It is in nothing that is written for sharing, or the exit is 3.

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::common::{Outcome, SHADER, Workspace, assemble, native};

/// Each private text starts with this, and then says where it is from.
const MARKER: &str = "Zq";

/// It prints all that it can find, fails in another way once the `OpFDiv` is gone, and writes a text to `{out}`.
const TOOL: &str = r#"
# For ZqVariable of ZqFile.frag, from /srv/ZqComment/bin.
[ ! -f .env ] || . ./.env
. ./common.sh
: /srv/ZqScriptPath/shaders/a.frag
spirv-dis "$1" -o text
said="$(cat "$OUTSIDE/memory") by $USER on $HOSTNAME $(uname -n) in $HOME $PWD $TMPDIR $PROJECT $UPLOAD_TOKEN $*"
echo "$said" >"$2"
grep -q "$opcode" text && echo "error: no division: $said" && exit 3
echo "error: nothing to do: $said"
exit 4"#;

struct Studio {
    workspace: Workspace,
    folder: PathBuf,
}

impl Studio {
    fn new() -> Self {
        let workspace = Workspace::new();
        let folder = workspace.path("ZqHome/ZqClient/ZqWork");
        let source = "%file = OpString \"/ZqArt/ZqSource.frag\"\nOpSource GLSL 450 %file \"// ZqLine of code\"\nOpName";
        let text = SHADER.replace("\"halve\"", "\"ZqVariable\"").replacen("OpName", source, 1);
        workspace.write(folder.join("ZqDump/ZqNight/ZqFile.frag.spv"), assemble(&text, "spv1.0"));
        workspace.write(folder.join("ZqDump/ZqBroken.spvasm"), text.replace("OpFDiv %float", "OpZqOpcode"));
        workspace.write(folder.join(".env"), "SETTING=ZqDotfile");
        workspace.write(folder.join("common.sh"), "opcode=OpFDiv # not for ZqVariable");
        workspace.write(folder.join("ZqFile.json"), "ZqSettings");
        workspace.script(folder.join("ZqTools/tool"), TOOL);
        let memory =
            "%ZqVariable at // ZqLine of code in ZqFile.frag of ZqNight, cached in /var/Big ZqCache/x and ZqRelative/y";
        workspace.write(workspace.outside("memory"), memory);
        std::fs::create_dir(workspace.outside("ZqScratch")).unwrap();
        Self { workspace, folder }
    }

    fn shrink(&self, line: &str) -> Outcome {
        let mut command = self.workspace.shrink_command(line);
        command.current_dir(&self.folder).env("HOME", self.workspace.path("ZqHome"));
        command.env("TMPDIR", self.workspace.outside("ZqScratch")).env("USER", "ZqUser").env("HOSTNAME", "ZqHost.lan");
        Outcome::of(command.env("PROJECT", "ZqEnvironment").env("UPLOAD_TOKEN", "ZqToken123"))
    }

    /// Each line with the marker or the host's name in `shared`, and each path with one.
    fn leaks(&self) -> Vec<String> {
        let (shared, host) = (self.folder.join("shared"), format!(" {} in ", gethostname::gethostname().display()));
        let (mut lines, mut files) = (Vec::new(), 0);
        for path in WalkDir::new(&shared).into_iter().map(|entry| entry.unwrap().into_path()) {
            let place = path.strip_prefix(&shared).unwrap().display().to_string();
            let text = if path.is_file() { self.workspace.text(&path) } else { String::new() };
            lines.extend(text.lines().chain([""]).map(|line| format!("{place}: {line}")));
            files += usize::from(path.is_file());
        }
        assert!(files > 0, "nothing was written");
        lines.into_iter().filter(|line| line.contains(MARKER) || line.contains(&host)).collect()
    }
}

const COMMAND: &str = "--grep 'division.*(ZqVariable|/var/ZqPattern/x)' -- ZqTools/tool {} {out} -DZqVariable=1 -I/srv/ZqInclude \
                       '--cache=/srv/Big ZqOption/x' --corpus ZqDump --token ZqToken123 ZqFile.json ZqDump/ZqNight/ZqFile.frag.spv";

#[test]
fn a_reduction_shares_no_marker() {
    let studio = Studio::new();
    std::fs::create_dir(studio.folder.join("shared")).unwrap();
    let outputs =
        "-o shared/out.spvasm --explain --report shared/bundle --other-failures shared/others --stats shared/s.json";
    let line = format!(
        "ZqDump/ZqNight/ZqFile.frag.spv --anonymize --step-limit 20 {outputs} --same-error -- ZqTools/tool {{}} {{out}}"
    );
    studio.shrink(&line).exits(0).never_says("does not show");
    assert_eq!(studio.leaks(), [""; 0]);
    for name in ["others/1.txt", "bundle/written.spv", "bundle/files/common.sh"] {
        assert!(studio.workspace.text(studio.folder.join("shared").join(name)).contains("___"), "{name}");
    }
}

#[test]
fn a_triage_shares_no_marker_and_says_which_file_is_which() {
    let studio = Studio::new();
    let line =
        format!("ZqDump -o shared --report shared --other-failures shared/others --anonymize --step-limit 6 {COMMAND}");
    for _ in 0..2 {
        let outcome = studio.shrink(&line).exits(0);
        assert_eq!(studio.leaks(), [""; 0]);
        let summary = studio.workspace.json(studio.folder.join("shared/summary.json").to_str().unwrap());
        let hash = summary["failures"][0]["inputs"][0].as_str().unwrap();
        outcome.says(&format!("{hash} is {:?}", native("ZqNight/ZqFile.frag.spv")));
    }
}

#[test]
fn a_marker_that_has_to_stay_gives_exit_3() {
    let (input, bundle) = ("ZqDump/ZqNight/ZqFile.frag.spv", "-o out.spv --report shared --anonymize --step-limit 2");
    for (script, options) in [
        (r#"grep -q ZqVariable "$OUTSIDE/memory""#, format!("{input} {bundle}")),
        ("true", format!("{input} {bundle} --copy data.bin")),
        ("true", "whole.amber --whole-file -o shared/out.amber --anonymize --step-limit 2".to_owned()),
        (
            r#"grep -q ZqVariable "$OUTSIDE/memory""#,
            "ZqDump -o shared --report shared --anonymize --step-limit 2".to_owned(),
        ),
    ] {
        let studio = Studio::new();
        let write = |name: &str, content: String| studio.workspace.write(studio.folder.join(name), content);
        write("data.bin", "\0ZqVariable".to_owned());
        let module = SHADER.replace("\"halve\"", "\"ZqVariable\"");
        write("whole.amber", format!("SHADER fragment a SPIRV-ASM\n{module}\nEND\nBUFFER ZqVariable\n"));
        std::fs::create_dir(studio.folder.join("shared")).unwrap();
        studio.workspace.script(studio.folder.join("check"), script);
        studio.shrink(&format!("{options} ./check")).exits(3).says("\"ZqVariable\"");
        assert_eq!(studio.leaks().len(), 1, "{options}: {:?}", studio.leaks());
    }
}

#[test]
fn another_failure_that_still_holds_names_is_not_kept() {
    let studio = Studio::new();
    let tool = r#"grep -q ZqLine "$1" && grep -q ZqVariable "$1" && exit 3; grep -q Zq "$1" && exit 4"#;
    studio.workspace.script(studio.folder.join("check"), tool);
    studio.workspace.write(studio.folder.join("shared/notes"), "");
    let line = "ZqDump/ZqNight/ZqFile.frag.spv -o out.spv --anonymize --step-limit 12 --other-failures shared --same-error ./check";
    studio.shrink(line).exits(3).says("is not kept");
    assert_eq!(studio.leaks(), [""; 0]);
}

#[test]
fn the_names_of_ids_in_a_whole_file_and_a_state_in_the_folder_give_exit_3() {
    let studio = Studio::new();
    let module = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%ZqType = OpTypeVoid\n";
    studio.workspace.write(studio.folder.join("ids.test"), format!("; RUN: it\n{module}"));
    studio.shrink("ids.test --whole-file -o out.test --anonymize --step-limit 0 true").exits(3).says("ZqType");
    studio.shrink("ids.test --whole-file -o out.test --anonymize --step-limit 4 true").exits(0);
    let line = "ZqDump -o shared --state shared/state --anonymize --step-limit 2 true";
    studio.shrink(line).exits(3).says("shared/state is not anonymous");
}
