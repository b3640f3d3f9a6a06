//! A folder to run the command in, and tables to give it.

use std::fmt::Write;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub struct Desk(pub TempDir);

impl Desk {
    pub fn with(table: impl AsRef<[u8]>) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("t.csv", table);
        desk
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.0.path().join(name)).unwrap()).into()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    /// Standard output and standard error. Arguments are split at spaces, and `~` is a space.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_symdistill"));
        command
            .current_dir(&self.0)
            .args(arguments.split(' ').map(|argument| argument.replace('~', " ")));
        let output = command.assert().code(code).get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    pub fn json(&self, options: &str) -> Value {
        serde_json::from_str(&self.run(&format!("fit t.csv --json {options}"), 0).0).unwrap()
    }

    #[track_caller]
    pub fn best(&self, options: &str) -> String {
        self.json(options)["outputs"][0]["best"]["sympy"].as_str().unwrap().to_owned()
    }
}

/// Twenty rows of two inputs and whatever `rest` makes of them.
pub fn table(header: &str, rest: impl Fn(f64, f64) -> String) -> String {
    (1..=20).fold(format!("{header}\n"), |mut text, row| {
        let (a, b) = (f64::from(row) / 4.0, f64::from(row * 7 % 11 + 1));
        writeln!(text, "{a},{b},{}", rest(a, b)).unwrap();
        text
    })
}

pub fn product() -> String {
    table("a,b,y", |a, b| (2.0 * a * b).to_string())
}

pub fn noisy() -> String {
    table("a,b,y", |a, b| (a * b + (1e3 * a * a).sin()).to_string())
}
