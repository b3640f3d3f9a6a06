//! The exports of a classifier, run by their own languages, give its classes.

use std::process::Command;

use integration_tests::output_of;
use symdistill::{Classifier, Dataset, Format, Search, Template};

const LABELS: [&str; 3] = ["a \"b\"", "Größe\\n", "??/ %s"];
/// One of each class, in order.
const ROWS: [&str; 3] = ["4.0", "14.0", "25.0"];

fn classifier() -> Classifier {
    let labels = Vec::from_iter((0..30).map(|row| LABELS[row / 10]));
    let x = Vec::from_iter((0..30).map(f64::from));
    let search = Search::new().template(Template::new("sigmoid(a*x + b)"));
    let data = Dataset::labelled([("x", x)], "kind", &labels).unwrap();
    search.run(&data).unwrap().model.classifier().unwrap()
}

fn compiled(compiler: &mut Command, file: &str, code: String) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join(file), folder.path().join("classes"));
    std::fs::write(&source, code).unwrap();
    output_of(compiler.arg("-o").args([&program, &source]).arg("-lm"));
    output_of(&mut Command::new(program))
}

#[track_caller]
fn assert_labels(printed: &str) {
    assert_eq!(Vec::from_iter(printed.lines()), LABELS);
}

#[test]
fn rust_gives_the_class() {
    let calls = ROWS.map(|x| format!("println!(\"{{}}\", kind({x}));")).concat();
    let code = format!("{}\nfn main() {{ {calls} }}", classifier().export(Format::Rust));
    assert_labels(&compiled(Command::new("rustc").arg("-Dwarnings"), "classes.rs", code));
}

#[test]
#[ignore = "needs a C compiler"]
fn c_gives_the_class() {
    let calls = ROWS.map(|x| format!("puts(predict_kind({x}));")).concat();
    let code = classifier().export(Format::C);
    let code = format!("{code}\n#include <stdio.h>\nint main(void) {{ {calls} }}\n");
    assert_labels(&compiled(Command::new("cc").args(["-Wall", "-Werror"]), "classes.c", code));
}

#[test]
#[ignore = "needs python3 with SymPy and NumPy"]
fn python_gives_the_class() {
    let (classifier, rows) = (classifier(), ROWS.join(", "));
    let python = |script: &str, argument: &str| {
        output_of(Command::new("python3").args(["-Xutf8", "-c", script, argument]))
    };
    let numpy = classifier.export(Format::NumPy);
    assert_labels(&python(&format!("{numpy}\nprint(*kind([{rows}]), sep='\\n')"), ""));

    let script = format!(
        "import sys, sympy\nfor x in {rows}: print(sympy.sympify(sys.argv[1]).subs('x', x))"
    );
    assert_labels(&python(&script, classifier.export(Format::SymPy).lines().last().unwrap()));
}
