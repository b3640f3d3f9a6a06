//! The commands of the README and the tutorials, and what they are said to print.

use std::path::Path;

use assert_cmd::Command;

/// Runs each `sh` block of a page. Every line of a `text` block must be one that the block before
/// it printed.
fn follow(page: &str) {
    let (root, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(root.join("examples"), folder.path().join("examples")).unwrap();
    let program = Path::new(env!("CARGO_BIN_EXE_symdistill"));
    let path =
        format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());

    let (page, mut printed) = (std::fs::read_to_string(root.join(page)).unwrap(), String::new());
    for (language, block) in
        page.split("```").skip(1).step_by(2).filter_map(|own| own.split_once('\n'))
    {
        if language == "sh" {
            let script = Vec::from_iter(block.lines().filter(|line| !line.starts_with("cargo ")));
            let mut shell = Command::new("sh");
            shell.current_dir(&folder).env("PATH", &path).args(["-ec", &script.join("\n")]);
            printed = String::from_utf8(shell.unwrap().stdout).unwrap();
        } else if language == "text" {
            for line in block.lines() {
                let is_printed =
                    printed.lines().any(|own| own.starts_with(line.trim_end_matches("...")));
                assert!(is_printed, "{line:?} is not in:\n{printed}");
            }
        }
    }
}

#[test]
fn the_readme() {
    follow("README.md");
}

#[test]
fn the_page_on_verdicts() {
    follow("docs/verdicts.md");
}

#[test]
fn a_lab_table() {
    follow("docs/tutorials/lab-table.md");
}

#[test]
fn a_time_series() {
    follow("docs/tutorials/time-series.md");
}
