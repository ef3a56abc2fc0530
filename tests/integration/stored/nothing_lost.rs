//! Triages, reports, interrupts and a user at work in the same folders, in a seeded order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use walkdir::WalkDir;

use crate::common::processes::{Signal, start, stop};
use crate::common::{Workspace, assemble, wait_until};

const FAILURES: [&str; 3] = ["Alpha", "Beta", "Gamma"];
const STEPS: usize = 24;
/// Each failure needs the name of one import. The run whose number is in `$OUTSIDE/stall` never ends.
const COMPILER: &str = r#"
echo >>"$OUTSIDE/runs"
[ "$(wc -l <"$OUTSIDE/runs")" -ne "$(cat "$OUTSIDE/stall")" ] || { echo >"$OUTSIDE/stalled"; sleep 3000; }
name=$(grep -aEo 'Alpha|Beta|Gamma' "$1") && [ "$name" != "$(cat "$OUTSIDE/mended")" ] || exit 0
echo "error: no $name" >&2
exit 1"#;

struct Story {
    workspace: Workspace,
    random: Rng,
    /// What the user has written, each unlike any other.
    users_files: BTreeSet<Vec<u8>>,
    /// The size of the smallest finished result of each failure that the user has not touched.
    finished: BTreeMap<String, usize>,
    log: Vec<String>,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn failure_of(module: &[u8]) -> Option<String> {
    let text = module.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()).then(|| String::from_utf8_lossy(module))?;
    FAILURES.iter().find(|name| text.contains(**name)).map(|name| name.to_string())
}

impl Story {
    fn new(seed: u64) -> Self {
        let workspace = Workspace::new();
        workspace.script("compiler", COMPILER);
        workspace.write(workspace.outside("mended"), "");
        for name in FAILURES {
            let text = format!(r#"OpCapability Shader %set = OpExtInstImport "NonSemantic.{name}" %void = OpTypeVoid"#);
            workspace.write(format!("all/{name}.spv"), assemble(&text, "spv1.0"));
        }
        let (users_files, finished, log) = Default::default();
        Self { workspace, random: Rng::with_seed(seed), users_files, finished, log }
    }

    fn written_files(&self) -> Vec<PathBuf> {
        ["out", "bug"].iter().flat_map(|name| files_in(&self.workspace.path(name))).collect()
    }

    fn triage(&mut self) {
        let _ = fs::remove_dir_all(self.workspace.path("in"));
        let count = self.random.usize(1..=2);
        for name in self.random.choose_multiple(FAILURES, count) {
            self.workspace.write(format!("in/{name}.spv"), self.workspace.read(format!("all/{name}.spv")));
        }
        let options = ["", "--report out", "--report out", "--step-limit 1", "--other-failures out/others"];
        let options = self.random.choice(options).unwrap();
        self.run(&format!("in -o out {options}"));
    }

    fn report(&mut self) {
        let (input, folder) =
            (self.random.choice(FAILURES).unwrap(), self.random.choice(["bug", "bug", "out/1", "out"]).unwrap());
        self.run(&format!("all/{input}.spv -o small.spv --step-limit 1 --report {folder}"));
    }

    /// One in three is interrupted or killed, if it gets that far.
    fn run(&mut self, options: &str) {
        let stall = if self.random.usize(..3) == 0 { self.random.usize(1..14) } else { 0 };
        let signal = if self.random.bool() { Signal::Interrupt } else { Signal::Kill };
        self.log.push(format!("{options}, with {signal:?} at run {stall}"));
        let workspace = &self.workspace;
        for (name, text) in [("runs", String::new()), ("stalled", String::new()), ("stall", stall.to_string())] {
            workspace.write(workspace.outside(name), text);
        }
        let summary_before = fs::read(workspace.path("out/summary.json")).ok();
        let mut child =
            start(&mut workspace.shrink_command(&format!("{options} -q -j1 --no-validate --same-error ./compiler")));
        wait_until("it ends or stalls", || child.try_wait().unwrap().is_some() || !workspace.log("stalled").is_empty());
        let outcome = if child.try_wait().unwrap().is_none() {
            stop(child, signal)
        } else {
            child.wait_with_output().unwrap().into()
        };
        self.log.push(outcome.never_says("panicked").stderr);

        let summary =
            fs::read(workspace.path("out/summary.json")).ok().filter(|now| Some(now) != summary_before.as_ref());
        let summary: serde_json::Value = serde_json::from_slice(&summary.unwrap_or_default()).unwrap_or_default();
        for failure in summary["failures"].as_array().into_iter().flatten().filter(|it| it["finished"] == true) {
            let result = workspace.read(format!("out/{}", failure["output"].as_str().unwrap()));
            if let Some(name) = failure_of(&result) {
                let smallest = self.finished.entry(name).or_insert(result.len());
                *smallest = result.len().min(*smallest);
            }
        }
    }

    fn add_file(&mut self) {
        let folder =
            self.random.choice(["out", "out/1", "out/2", "out/4", "out/1/files", "out/others", "bug", "bug/files"]);
        let name = self.random.choice(["notes.txt", "report.md", "reduced.spv", "1.txt", "fix/a.patch"]);
        let path = self.workspace.path(folder.unwrap()).join(name.unwrap());
        if !path.exists() && fs::create_dir_all(path.parent().unwrap()).is_ok() {
            self.append_to(&path);
        }
    }

    /// The file then looks old, so that its date gives nothing away.
    fn append_to(&mut self, path: &Path) {
        let mut content = fs::read(path).unwrap_or_default();
        self.users_files.remove(&content);
        if let Some(name) = failure_of(&content) {
            self.finished.remove(&name);
        }
        content.extend(format!("\nmine {}", self.random.u64(..)).bytes());
        fs::write(path, &content).unwrap();
        fs::File::options().write(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        self.users_files.insert(content);
        self.log.push(format!("writes {}", path.display()));
    }

    fn move_something(&mut self) {
        let files = self.written_files();
        let Some(file) = self.random.choice(&files) else { return };
        let from = if self.random.bool() { file } else { file.parent().unwrap() };
        let names = ["out/1", "out/2", "out/9", "out/done", "out/1/old", "out/2/report.md", "out/kept.md"];
        let to = self.workspace.path(self.random.choice(names).unwrap());
        if !to.exists() && fs::rename(from, &to).is_ok() {
            self.log.push(format!("moves {} to {}", from.display(), to.display()));
        }
    }

    fn assert_nothing_is_gone(&self) {
        let present: BTreeSet<Vec<u8>> = self.written_files().iter().map(|file| fs::read(file).unwrap()).collect();
        let story = self.log.join("\n");
        assert!(self.users_files.is_subset(&present), "a file of the user's is gone after:\n{story}");
        let results: Vec<Vec<u8>> =
            files_in(&self.workspace.path("out")).iter().map(|it| fs::read(it).unwrap()).collect();
        for (name, bytes) in &self.finished {
            let is_as_good = |result: &Vec<u8>| failure_of(result).as_ref() == Some(name) && result.len() <= *bytes;
            assert!(results.iter().any(is_as_good), "the result for {name} is gone after:\n{story}");
        }
    }
}

/// `SHRINK_STORIES` sets how many seeds are tried.
#[test]
fn no_file_of_the_users_and_no_finished_result_is_ever_gone() {
    let seeds = std::env::var("SHRINK_STORIES").map_or(3, |count| count.parse().unwrap());
    let (mut results, mut files) = (0, 0);
    for seed in 0..seeds {
        let mut story = Story::new(seed);
        story.triage();
        for _ in 0..STEPS {
            match story.random.usize(..12) {
                0..4 => story.triage(),
                4..6 => story.report(),
                6..8 => story.add_file(),
                8..10 => {
                    let files = story.written_files();
                    story.random.choice(files).into_iter().for_each(|file| story.append_to(&file));
                }
                10 => story.move_something(),
                _ => drop(
                    story.workspace.write(story.workspace.outside("mended"), story.random.choice(FAILURES).unwrap()),
                ),
            }
            story.assert_nothing_is_gone();
        }
        (results, files) = (results + story.finished.len(), files + story.users_files.len());
    }
    assert!(results >= 3 && files >= 3, "the stories made only {results} results and {files} files");
}
