//! The README and the docs say what the program does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Workspace, project_file, succeed};
use crate::drivers::rig::Rig;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others =
        ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "bench/README.md", "examples/README.md"].map(project_file);
    docs.filter(|page| page.extension().is_some_and(|extension| extension == "md")).chain(others).collect()
}

fn read(page: impl AsRef<Path>) -> String {
    fs::read_to_string(project_file(page)).unwrap()
}

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let events: Vec<Event> = Parser::new(page).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))), Event::Text(text)] if **name == *language => {
            Some(text.to_string())
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

/// The arguments of each call of the program in the shell blocks of a page.
fn calls(page: &str) -> Vec<String> {
    let lines = code_blocks(page, "sh").concat();
    lines.lines().filter_map(|line| line.strip_prefix("spirv-shrink ")).map(str::to_owned).collect()
}

#[test]
fn the_commands_of_the_readme_work_on_the_examples() {
    let readme = read("README.md");
    let script = code_blocks(&readme, "sh").into_iter().find(|block| block.starts_with("#!")).unwrap();
    assert_eq!(script, read("examples/scripts/crash.sh"));
    assert!(calls(&readme).len() >= 6);
    // The faulty driver is built only on Unix.
    for call in calls(&readme).into_iter().filter(|call| cfg!(unix) || !call.contains("--vulkan")) {
        let rig = Rig::new();
        rig.plant_optimizer_bugs();
        succeed(rig.command("cp").arg("-R").arg(project_file("examples").join(".")).arg("."));
        let line = format!("--step-limit 12 {call}");
        let outcome = if call.contains("--vulkan") {
            // The planted bug of the driver is in a division, so a shader with one takes the example's place.
            rig.write("driver-crash/shader.spv", rig.read("in.spv"));
            let outcome = rig.on_faulty_driver("crash", &line).exits(0).says("dies of SIGABRT");
            assert!(rig.text("small.amber").contains("OpFDiv"));
            outcome
        } else {
            rig.shrink(&line)
        };
        outcome.exits(0).says("Wrote ").never_says("(0.0% removed)");
    }
}

#[test]
fn the_demo_is_the_first_example_of_the_readme() {
    let readme = read("README.md");
    assert!(read("scripts/demo").replace('\'', "\"").contains(&calls(&readme)[0]));
    for script in ["scripts/demo", "scripts/test"] {
        assert!(code_blocks(&readme, "sh").concat().contains(script));
        assert!(cfg!(windows) || which::which(project_file(script)).is_ok(), "{script} is not executable");
    }
}

#[test]
fn every_recipe_is_right_usage() {
    let recipes = calls(&read("docs/recipes.md"));
    assert!(recipes.len() >= 9);
    for recipe in recipes {
        let workspace = Workspace::new();
        std::fs::create_dir(workspace.path("crashes")).unwrap();
        let complaint = if recipe.starts_with("crashes") { "no module was run" } else { "no such file" };
        let said = workspace.shrink(&recipe).exits(1).stderr;
        // A device is looked for before the input is read.
        assert!(said.contains(complaint) || said.contains("no device has"), "{recipe}: {said}");
    }
}

#[test]
fn every_option_is_documented() {
    let help = String::from_utf8(succeed(&mut Workspace::new().shrink_command("--help"))).unwrap();
    let manual: String = pages().iter().map(read).collect();
    let option = Regex::new(r"(?m)^ +(?:-\w, )?(--[a-z-]+)").unwrap();
    let options: Vec<&str> = option.captures_iter(&help).map(|found| found.extract::<1>().1[0]).collect();
    assert!(options.len() > 30);
    // The usage line gives `--output` as `-o`.
    for option in options.into_iter().filter(|option| !["--help", "--version", "--output"].contains(option)) {
        assert!(Regex::new(&format!("{option}[` =]")).unwrap().is_match(&manual), "{option} is not documented");
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut text) = (Vec::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                let plain = text.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                anchors.push(plain.replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let mut dead = Vec::new();
    for page in pages() {
        for event in Parser::new_ext(&read(&page), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists =
                target.exists() && (anchor.is_empty() || anchors(&read(&target)).iter().any(|it| it == anchor));
            if !exists && !link.contains("://") {
                dead.push(format!("{link} in {}", page.display()));
            }
        }
        if let Ok(name) = page.strip_prefix(project_file("docs")) {
            assert!(read("README.md").contains(&format!("(docs/{})", name.display())), "{name:?} is not listed");
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}
