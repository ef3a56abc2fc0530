//! The README and the docs say what the program does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Workspace, project_file, succeed};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CONTRIBUTING.md", "bench/README.md"].map(project_file);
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
fn the_commands_of_the_readme_work_as_it_shows() {
    let readme = read("README.md");
    let workspace = Workspace::new();
    workspace.write("shader.spv", fs::read(project_file("examples/loop-peeling/shader.spv")).unwrap());
    let script = code_blocks(&readme, "sh").into_iter().find(|block| block.starts_with("#!")).unwrap();
    assert_eq!(script, read("examples/scripts/crash.sh"));
    workspace.executable("crash.sh", script);

    assert!(calls(&readme).len() >= 3);
    for call in calls(&readme) {
        workspace.shrink(&call).exits(0).says("Reduced 49608 to ");
        assert!(workspace.read("small.spv").len() < 400, "{call}");
    }

    // Versions and the module itself differ between releases; the wording must not.
    let numbers = Regex::new(r"\d+").unwrap();
    let wording = |report: &str| -> Vec<String> {
        let prose = report.lines().take_while(|line| *line != "```spirv").filter(|line| !line.starts_with("- "));
        prose.map(|line| numbers.replace_all(line, "N").into_owned()).collect()
    };
    assert_eq!(wording(&code_blocks(&readme, "markdown")[0]), wording(&workspace.text("bug/report.md")));
}

#[test]
fn the_demo_is_the_first_example_of_the_readme() {
    let readme = read("README.md");
    assert!(read("scripts/demo").replace('\'', "").contains(&calls(&readme)[0]));
    for script in ["scripts/demo", "scripts/test"] {
        assert!(code_blocks(&readme, "sh").concat().contains(script));
        assert!(which::which(project_file(script)).is_ok(), "{script} is not executable");
    }
}

#[test]
fn every_recipe_is_right_usage() {
    let recipes = calls(&read("docs/recipes.md"));
    assert!(recipes.len() >= 9);
    for recipe in recipes {
        Workspace::new().shrink(&recipe).exits(1).says("cannot read shader.spv");
    }
}

#[test]
fn every_option_is_documented() {
    let help = String::from_utf8(succeed(&mut Workspace::new().shrink_command("--help"))).unwrap();
    let manual = read("docs/usage.md") + &read("docs/sharing.md");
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
