//! What writing a file does to the one that was there.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::desk::{Desk, noisy, product};

#[test]
fn every_file_is_written_through_links_and_keeps_its_mode() {
    for option in ["--output", "--report", "--checkpoint"] {
        let desk = Desk::with(noisy());
        let path = |name: &str| desk.0.path().join(name);
        let fit = |rounds| {
            desk.run(&format!("fit t.csv --target y --rounds {rounds} {option} links/out"), 0)
        };
        fs::create_dir(path("links")).unwrap();
        symlink("../real", path("links/out")).unwrap();
        fit(1);
        let first = desk.read("real");
        fs::set_permissions(path("real"), Permissions::from_mode(0o600)).unwrap();
        fit(3);
        assert!(path("links/out").is_symlink() && desk.read("real") != first, "{option}");
        assert_eq!(path("real").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn the_table_is_not_overwritten_under_another_name() {
    let desk = Desk::with(product());
    let path = |name: &str| desk.0.path().join(name);
    fs::hard_link(path("t.csv"), path("hard")).unwrap();
    symlink("t.csv", path("soft")).unwrap();
    for option in ["--report hard", "--output hard", "--output soft"] {
        let message = desk.run(&format!("fit t.csv --target y {option}"), 2).1;
        assert!(message.contains("would overwrite the table"), "{message}");
    }
    let output = Command::new(env!("CARGO_BIN_EXE_symdistill"))
        .args(["fit", "-", "--target", "y", "--output"])
        .arg(path("t.csv"))
        .stdin(File::open(path("t.csv")).unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(desk.read("t.csv"), product());
}

/// Not even root can make a file in `/proc`.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_written_is_noticed_before_the_search() {
    let desk = Desk::with(product());
    for option in ["--output", "--report", "--checkpoint"] {
        let (out, message) = desk.run(&format!("fit t.csv --target y {option} /proc/out"), 2);
        assert!(out.is_empty() && message.contains("cannot write /proc/out"), "{message}");
    }
    desk.run("fit t.csv --target z --output m.json", 2);
    assert_eq!(fs::read_dir(&desk.0).unwrap().count(), 1);
}
