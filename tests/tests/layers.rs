//! The layers of `symcore`, as `docs/architecture.md` draws them.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those that come before it. Those that are joined by `+` may use each other.
const LAYERS: &str = "numbers statistics block bounds cancel file noise plugin settings_error unit \
    expr+operator interval loss grammar algebra data linear backend cpu derived units template teacher \
    equation render config front model outcome error \
    search::problem search::score search::refine search::propose search::pursuit search::evolve \
    search::select search::driver analysis sparse registry dynamics network";

fn layer(path: &str) -> Option<usize> {
    let is_within = |module| format!("{path}::").starts_with(&format!("{module}::"));
    LAYERS.split_whitespace().position(|modules| modules.split('+').any(is_within))
}

/// The paths in a module's code that do not lead to its own layer or an earlier one. A path
/// through the crate root leads to no layer, and nor does one that climbs out with `super`.
fn breaches(module: &str, source: &str) -> Vec<String> {
    let own = layer(module).unwrap_or_else(|| panic!("{module} is in no layer"));
    let is_in_path = |c: char| c.is_alphanumeric() || "_:$".contains(c);
    let code = source.lines().filter(|line| line.trim() != "use super::*;");
    let words = code
        .flat_map(|line| line.split("//").take(1))
        .flat_map(|line| line.split(|c| !is_in_path(c)));
    let breaks = |word: &&str| {
        let climbs = word.matches("super::").count();
        let parts = Vec::from_iter(module.split("::"));
        let reached = match word.strip_prefix("crate::") {
            Some(path) => layer(path),
            None if climbs > 0 => layer(&parts[..parts.len().saturating_sub(climbs)].join("::")),
            None => Some(own),
        };
        reached.is_none_or(|reached| reached > own)
    };
    words.filter(breaks).map(|path| format!("{module} uses {path}")).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn no_module_uses_a_later_layer_or_the_crate_root() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../symcore/src");
    let mut found = Vec::new();
    for file in files(&root) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_str().unwrap());
        let module = Vec::from_iter(parts.filter(|part| *part != "mod")).join("::");
        if !["lib", "search"].contains(&module.as_str()) {
            found.extend(breaches(&module, &fs::read_to_string(file).unwrap()));
        }
    }
    // An operator that is a formula writes its exports as any expression does.
    assert_eq!(found, ["operator::formula uses crate::render::"]);
}

#[test]
fn the_check_sees_each_kind_of_breach() {
    for (line, count) in [
        ("use crate::search::problem::Problem;", 0),
        ("use super::prior::Prior; // not crate::sparse", 0),
        ("use crate::search::refine::Refiner;", 1),
        ("let front = crate::sparse::run();", 1),
        ("use crate::{Expr, Search};", 1),
        ("use crate::Expr;", 1),
        ("use super::super::driver::Search;", 1),
    ] {
        assert_eq!(breaches("search::score::noise", line).len(), count, "{line}");
    }
}
