//! Under `--anonymize` a bundle gives nothing away, and still shows the failure.

use walkdir::WalkDir;

use super::receiving::{QUICK, assert_repro_judges, send_away};
use crate::common::{HAS_FDIV, Outcome, SHADER, Workspace, assemble, succeed, tool};

#[test]
fn an_anonymous_bundle_gives_nothing_away() {
    let workspace = Workspace::new();
    let source = "#version 450\n// Trade secret: the lava look.\nlayout(location = 0) in float heatLevel;\n\
                  layout(location = 0) out float glowAmount;\nvoid main() { glowAmount = 1.0 / heatLevel; }\n";
    workspace.write("volcano.frag", source);
    succeed(tool("glslangValidator").current_dir(workspace.folder()).args([
        "-V",
        "-gVS",
        "volcano.frag",
        "-o",
        "volcano.spv",
    ]));
    // It prints what it remembers from the input, as a tool with a cache would.
    let tool = format!(r#"{HAS_FDIV} && echo "error: $(cat "$OUTSIDE/memory") of $USER in $HOME/x: $2" && exit 3"#);
    workspace.write(workspace.outside("memory"), format!("{} in volcano.spv\n{source}", "glowAmount"));
    let home = workspace.folder().parent().unwrap().to_owned();
    let script = workspace.script(home.join("volcano-tool.sh"), &tool);

    for limit in ["--step-limit=5", "--step-limit=1000"] {
        let mut command =
            workspace.shrink_command(&format!("volcano.spv -o out.spvasm --anonymize --report bundle {limit}"));
        command.args(["--same-error", "--grep", "glowAmount in", "--"]).arg(&script).args(["{}", "heatLevel"]);
        let outcome =
            Outcome::of(command.arg(workspace.path("volcano.spv")).env("HOME", &home).env("USER", "wilhelmina"));
        outcome.exits(0).says("read them before you share").never_says("does not show");
        let secrets =
            ["volcano", "heatLevel", "glowAmount", "lava", "main", "float", "wilhelmina", home.to_str().unwrap()];
        let files = WalkDir::new(workspace.path("bundle")).into_iter().map(|entry| entry.unwrap().into_path());
        for file in files.filter(|file| file.is_file()).chain([workspace.path("out.spvasm")]) {
            let content = file.file_name().unwrap().to_string_lossy().into_owned() + &workspace.text(&file);
            assert_eq!(secrets.iter().find(|secret| content.contains(**secret)), None, "{content}");
        }
    }
    workspace.repro(send_away(&workspace)).exits(0);
}

#[test]
fn an_anonymous_bundle_hides_names_in_options_paths_and_folders() {
    let workspace = Workspace::new();
    let folder = workspace.path("Zeus");
    workspace.write("Zeus/Deep_Water.frag.spv", assemble(&SHADER.replace("\"halve\"", "\"heatLevel\""), "spv1.0"));
    workspace.write("Zeus/Deep_Water.json", "{}");
    workspace.write(workspace.outside("path"), "build/Apollo/cache.bin");
    let body = format!(r#"{HAS_FDIV} && echo "error: cannot write $(cat "$OUTSIDE/path") in $PWD" && exit 3"#);
    workspace.script("Zeus/tool", &body);

    let mut command = workspace.shrink_command(
        "Deep_Water.frag.spv -o out.spv --anonymize --step-limit=3 --report ../bundle --same-error \
         -- ./tool {} -DheatLevel=1 --fast-math --pipeline Deep_Water.json",
    );
    Outcome::of(command.current_dir(folder)).exits(0).never_says("does not show");
    for name in ["bundle/report.md", "bundle/repro.sh"] {
        let text = workspace.text(name);
        assert_eq!(
            ["Zeus", "Apollo", "Deep_Water", "heatLevel"].iter().find(|secret| text.contains(**secret)),
            None,
            "{text}"
        );
        assert!(text.contains("-D___=1 --fast-math"), "{text}");
    }
    assert_repro_judges(&workspace);
}

#[test]
fn an_anonymous_command_keeps_a_name_that_the_result_keeps() {
    let workspace = Workspace::new();
    workspace.script("tool", &format!(r#"{HAS_FDIV} && grep -q "$3" "$1""#));
    let options = "--step-limit=5 --anonymize --keep-interface -- ./tool {} --entry main";
    workspace.shrink(&format!("{QUICK} {options}")).exits(0).never_says("does not show");
    assert!(workspace.text("bundle/repro.sh").contains("--entry main"));
}
