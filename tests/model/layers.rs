//! Imports point one way.

use std::path::Path;

use walkdir::WalkDir;

/// From the bottom up. A module may import those of its own layer and of the layers before it.
const LAYERS: &[&[&str]] = &[
    &["events", "lookup", "fault", "Fault", "infer", "posterior", "sample"],
    &["settings"],
    &["progress"],
    &["interrupt"],
    &["output"],
    &["rows"],
    &["design"],
    &["stan"],
    &["progression"],
    &["config"],
    &["model"],
    &["diagnose"],
    &["verify"],
    &["figures"],
    &["compare"],
    &["predict"],
    &["study"],
    &["runs"],
    &["report"],
    &["jobs"],
    &["fit", "lib"],
    &["cli", "main"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The first name of each path in `a::b` or `{a::b, c::{d, e}}`.
fn heads(paths: &str) -> Vec<&str> {
    fn head(path: &str) -> &str {
        let path = path.trim_start();
        &path
            [..path.find(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).unwrap_or(path.len())]
    }
    let Some(list) = paths.strip_prefix('{') else { return vec![head(paths)] };
    let (mut found, mut depth) = (vec![head(list)], 0);
    for (at, mark) in list.char_indices() {
        match (mark, depth) {
            ('{', _) => depth += 1,
            ('}', 0) => break,
            ('}', _) => depth -= 1,
            (',', 0) => found.push(head(&list[at + 1..])),
            _ => {}
        }
    }
    found.retain(|name| !name.is_empty());
    found
}

/// What is wrong with the imports of a file of `module`. Comments may link to anything.
fn breaches(module: &str, source: &str) -> Vec<String> {
    let Some(own) = layer(module) else { return vec![format!("`{module}` is in no layer")] };
    let code: Vec<&str> = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let code = code.join("\n");
    let breach = |target: &str| match layer(target) {
        None => Some(format!("`{target}` is in no layer")),
        Some(other) => (other > own).then(|| format!("`{module}` imports `{target}`")),
    };
    code.split("crate::").skip(1).flat_map(heads).filter_map(breach).collect()
}

#[test]
fn no_import_points_up() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut found, mut files) = (Vec::new(), 0);
    for path in WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path()) {
        let name = path.strip_prefix(&src).unwrap();
        let Some(top) = name.iter().next() else { continue };
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if path.extension().is_some_and(|ending| ending == "rs") {
            let source = std::fs::read_to_string(&path).unwrap();
            let place = |breach| format!("{}: {breach}", name.display());
            found.extend(breaches(module, &source).into_iter().map(place));
            files += 1;
        }
    }
    assert!(files > LAYERS.len(), "only {files} files were found");
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_import_that_points_up_is_found() {
    let up = ["`rows` imports `report`"];
    assert_eq!(breaches("rows", "use crate::report::html::Page;"), up);
    assert_eq!(breaches("rows", "fn f() { crate::report::g(crate::rows::h()) }"), up);
    assert_eq!(breaches("rows", "use crate::{\n events::{jobs, Match},\n report,\n};"), up);
    assert_eq!(breaches("rows", "use crate::novel::Thing;"), ["`novel` is in no layer"]);
    assert_eq!(breaches("rows", "use crate::*;"), ["`*` is in no layer"]);
    assert_eq!(breaches("novel", ""), ["`novel` is in no layer"]);
    assert!(breaches("report", "/// See [`crate::jobs`].\nuse crate::rows::Pass;").is_empty());
}
