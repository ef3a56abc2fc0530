//! The shape of the source, as `docs/architecture.md` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::common::project_file;

type ModulePath = Vec<String>;

/// The code of each file of the product by its module path, without comments and tests.
fn sources() -> BTreeMap<ModulePath, String> {
    let root = project_file("src");
    let not_code = Regex::new(r"(?m)^\s*//.*|^#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)").unwrap();
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
        let Some(name) = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().strip_suffix(".rs") else {
            continue;
        };
        let path: ModulePath =
            name.split(std::path::is_separator).filter(|part| *part != "mod").map(str::to_owned).collect();
        if !["lib", "main"].contains(&name) && !path.iter().any(|part| part == "tests") {
            sources.insert(path, not_code.replace_all(&fs::read_to_string(entry.path()).unwrap(), "").into_owned());
        }
    }
    sources
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<String> {
    let mut text = tree.split_whitespace().collect::<String>();
    static INNERMOST: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([\w:]*)\{([^{}]*)\}").unwrap());
    while let Some(group) = INNERMOST.captures(&text) {
        let paths: Vec<String> = group[2].split_terminator(',').map(|rest| format!("{}{rest}", &group[1])).collect();
        text = text.replacen(&group[0], &paths.join(","), 1);
    }
    text.split_terminator(',').map(str::to_owned).collect()
}

/// For each file, the other files that it names.
fn imports() -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let sources = sources();
    let named = Regex::new(r"(?m)^ *(?:pub(?:\(\w+\))? )?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let mut imports = BTreeMap::new();
    for (file, code) in &sources {
        let mut others = BTreeSet::new();
        for path in
            named.captures_iter(code).flat_map(|found| expand(found.iter().skip(1).flatten().next().unwrap().as_str()))
        {
            let mut target = file.clone();
            for part in path.split("::") {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    "self" => {}
                    _ if sources.contains_key(&[&target[..], &[part.to_owned()]].concat()) => {
                        target.push(part.to_owned())
                    }
                    _ => break,
                }
            }
            if target != *file && !target.is_empty() {
                others.insert(target);
            }
        }
        imports.insert(file.clone(), others);
    }
    imports
}

#[test]
fn each_module_uses_only_those_above_it_in_the_architecture() {
    let page = fs::read_to_string(project_file("docs/architecture.md")).unwrap();
    let layout = page.split("## ").find(|section| section.starts_with("Modules")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let order: Vec<&str> = row.captures_iter(layout).map(|found| found.extract::<1>().1[0]).collect();
    let place = |path: &ModulePath| {
        order.iter().position(|name| *name == path[0]).unwrap_or_else(|| panic!("{path:?} is not listed"))
    };
    let mut upward = Vec::new();
    for (file, others) in imports() {
        upward.extend(
            others.iter().filter(|other| place(other) > place(&file)).map(|other| format!("{file:?} uses {other:?}")),
        );
    }
    assert!(order.len() > 10 && upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_two_files_import_each_other() {
    let imports = imports();
    let mut pairs = Vec::new();
    for (file, others) in &imports {
        let mutual = others.iter().filter(|other| file < *other && imports[*other].contains(file));
        pairs.extend(mutual.map(|other| format!("{} and {}", file.join("::"), other.join("::"))));
    }
    assert!(imports.values().flatten().count() > 100 && pairs.is_empty(), "{pairs:#?}");
}
