//! Exports, run by their own languages, agree with `predict`.

#[path = "../../examples/tables/examples/plugins/backend.rs"]
mod backend;
#[path = "../../examples/tables/examples/plugins/study.rs"]
mod study;

use std::fmt::Write;
use std::process::Command;

use integration_tests::output_of;
use serde_json::{Value, json};
use symdistill::{Dataset, Equation, Expr, Format, Op, SparseRegression, Table};

const OPERATORS: &str = "+ - * / ^ min max sqrt exp log sin cos tan tanh asin acos atan abs step \
    square cube inv ln log10 sinh cosh relu sigmoid softplus gauss";
const AWKWARD_NAMES: [[&str; 2]; 12] = [
    ["N", "E"],
    ["lambda", "fn"],
    ["sin", "pi"],
    ["flow rate", "flow_rate"],
    ["Δp", "a\"b'c\\"],
    ["<b>", "=1+1"],
    ["x1", "x0"],
    ["np", "Some"],
    ["y", "line\nbreak"],
    ["λ", "Größe"],
    ["pow", "double"],
    ["y1", "*/ \\"],
];
const ROWS: [[f64; 2]; 5] = [[1.0, 2.0], [0.3, 0.8], [-0.7, 3.0], [2.5, -1.5], [0.0, -2.0]];

/// Each has two inputs.
fn equations() -> Vec<Equation> {
    let parse = |text: &str| Equation::parse("y", text, &["a", "b"]).unwrap();
    let mut equations = vec![
        study::search().unwrap().run(&study::data().unwrap()).unwrap().model.equation().clone(),
    ];
    for op in OPERATORS.split_whitespace().map(|name| Op::named(name).unwrap()) {
        let call = |a: &str, b: &str| match (op.name(), op.arity().count()) {
            (name, 1) => format!("{name}({a})"),
            (name @ ("min" | "max"), _) => format!("{name}({a}, {b})"),
            (sign, _) => format!("(({a}) {sign} ({b}))"),
        };
        equations.push(parse(&call("a", "b")));
        equations.push(parse(&format!(
            "2/{}^2 - {}",
            call("-a/3 + 0.125", "b - a"),
            call("0.5", "-1/3")
        )));
    }
    equations.extend(
        ["3", "-a^2", "(-2)^b", "a - (b - 1)", "a/(2*pi)*(1/3)", "1e-7*a + 1e21*b", "2^-1*a"]
            .map(parse),
    );
    for names in AWKWARD_NAMES {
        let text = integration_tests::parse("a + b + pi*(a - 1)").text(&names);
        equations.push(Equation::parse("y", &text, &names).unwrap());
    }
    equations
}

/// The rows on which the equation has a value: its used inputs, and that value.
fn expectations(equation: &Equation) -> Vec<(Vec<f64>, f64)> {
    let columns = equation
        .inputs()
        .iter()
        .enumerate()
        .map(|(index, name)| (name, ROWS.map(|row| row[index])));
    let values = equation.predict(&Table::new(columns).unwrap()).unwrap();
    let used =
        |row: &[f64; 2]| equation.expr().inputs().into_iter().map(|index| row[index]).collect();
    ROWS.iter().map(used).zip(values).filter(|(_, value)| !value.is_nan()).collect()
}

#[track_caller]
fn assert_agrees(printed: &str, equations: &[Equation]) {
    let expected: Vec<_> = equations
        .iter()
        .flat_map(|e| expectations(e).into_iter().map(move |row| (e, row)))
        .collect();
    assert!(printed.lines().count() == expected.len() && expected.len() > 3 * equations.len());
    for (line, (equation, (inputs, value))) in printed.lines().zip(expected) {
        let found: f64 = line.parse().unwrap();
        assert!(
            (found - value).abs() <= 1e-12 * (1.0 + value.abs()),
            "{equation} at {inputs:?}: {found}, not {value}"
        );
    }
}

#[test]
fn rust_compiles_without_warnings_and_agrees() {
    let equations = equations();
    let (mut modules, mut calls) = (String::new(), String::new());
    for (index, equation) in equations.iter().enumerate() {
        let code = equation.export(Format::Rust);
        let function = code.split("pub fn ").nth(1).unwrap().split('(').next().unwrap();
        writeln!(modules, "mod m{index} {{\n{code}\n}}").unwrap();
        for (inputs, _) in expectations(equation) {
            let arguments = format!("{inputs:?}").replace(['[', ']'], "");
            writeln!(calls, "println!(\"{{:?}}\", m{index}::{function}({arguments}));").unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("exports.rs"), folder.path().join("exports"));
    std::fs::write(&source, format!("{modules}\nfn main() {{\n{calls}}}")).unwrap();
    output_of(
        Command::new("rustc")
            .args(["--edition=2024", "-Dwarnings", "-Adead_code", "-o"])
            .args([&program, &source]),
    );
    assert_agrees(&output_of(&mut Command::new(program)), &equations);
}

#[test]
#[ignore = "needs a C compiler"]
fn c_compiles_without_warnings_and_agrees() {
    let equations = equations();
    let code = Format::C.export(&equations);
    let functions = code.split("\ndouble ").skip(1).map(|rest| rest.split('(').next().unwrap());
    let mut calls = String::new();
    for (equation, function) in equations.iter().zip(functions) {
        for (inputs, _) in expectations(equation) {
            let arguments = format!("{inputs:?}").replace(['[', ']'], "");
            writeln!(calls, "printf(\"%.17g\\n\", {function}({arguments}));").unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("exports.c"), folder.path().join("exports"));
    std::fs::write(&source, format!("{code}\n#include <stdio.h>\nint main(void) {{\n{calls}}}\n"))
        .unwrap();
    output_of(
        Command::new("cc")
            .args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-o"])
            .args([&program, &source])
            .arg("-lm"),
    );
    assert_agrees(&output_of(&mut Command::new(program)), &equations);
}

/// What the script prints for these cases.
fn python(language: &str, cases: impl IntoIterator<Item = Value>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from_iter(cases).to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/python/evaluate_exports.py");
    output_of(Command::new("python3").args([script, language]).arg(file.path()))
}

fn rows(equation: &Equation) -> Vec<Vec<f64>> {
    expectations(equation).into_iter().map(|(inputs, _)| inputs).collect()
}

#[test]
#[ignore = "needs python3 with IronCalc"]
fn a_spreadsheet_agrees() {
    let equations = equations();
    let case = |equation: &Equation| {
        let cells = Vec::from_iter(equation.cells().into_iter().map(|(_, cell)| cell));
        json!({"code": equation.export(Format::Excel), "names": cells, "rows": rows(equation)})
    };
    assert_agrees(&python("excel", equations.iter().map(case)), &equations);
}

#[test]
#[ignore = "needs python3 with IronCalc"]
fn a_spreadsheet_reads_labels_and_columns_past_z() {
    let inputs = (0..28).map(|place| (format!("x{place}"), [1.0, 2.0, f64::from(place)]));
    let data = Dataset::new(inputs, [("y", [1.0, 2.0, 4.0])]).unwrap();
    let data = data.with_category("site", &["a\"b", "0.5", "A\"B"]).unwrap();
    let model = SparseRegression::new().degree(0).run(&data).unwrap().outcome.model;
    let formula = Expr::parse("x27*`site=a\"b` + 7*`site=0.5`", model.equation().inputs()).unwrap();
    let equation = model.equation().with_expr(formula).unwrap();
    assert_eq!(equation.cells(), [("x27", "AB2".to_owned()), ("site", "AC2".to_owned())]);
    let rows = json!([[3, "a\"b"], [3, "A\"B"], [3, 0.5]]);
    let case =
        json!({"code": equation.export(Format::Excel), "names": ["AB2", "AC2"], "rows": rows});
    assert_eq!(python("excel", [case]), "3.0\n0.0\n7.0\n");
}

#[test]
#[ignore = "needs python3 with IronCalc"]
fn a_spreadsheet_knows_labels_and_booleans_that_it_keeps_as_values() {
    let labels = ["0.50", "02", "True", "2024-03-01", "north"];
    let data = Dataset::new([("on", [1.0; 5])], [("y", [1.0; 5])]).unwrap();
    let data = data.with_category("g", &labels).unwrap();
    let values = |text: &str, cell: &str, cells: &[&str]| {
        let code = Equation::parse_for("y", text, &data).unwrap().export(Format::Excel);
        let rows = Vec::from_iter(cells.iter().map(|own| [own]));
        python("excel", [json!({"code": code, "names": [cell], "rows": rows})])
    };
    let sum = "`g=0.50` + 2*`g=02` + 3*`g=True` + 4*`g=2024-03-01` + 5*`g=north`";
    assert_eq!(values(sum, "B2", &labels), "1.0\n2.0\n3.0\n4.0\n5.0\n");
    assert_eq!(values(sum, "B2", &["'0.50", "south", ""]), "1.0\nnan\nnan\n");
    assert_eq!(values("step(on) + 2*max(on, 0.5)", "A2", &["TRUE", "FALSE"]), "3.0\n1.0\n");
}

#[test]
#[ignore = "needs python3 with SymPy and NumPy"]
fn a_constant_has_a_value_for_each_row_in_numpy() {
    let code = Equation::parse("y", "3", &["x"]).unwrap().export(Format::NumPy);
    let script = format!("{code}\nprint(y([1, 2, 3, 4]), y(x=[1, 2]), y())");
    assert_eq!(
        output_of(Command::new("python3").args(["-c", &script])),
        "[3. 3. 3. 3.] [3. 3.] 3.0\n"
    );
}

#[test]
fn greek_letters_get_their_names() {
    for (column, latex, identifier) in [
        ("θ", r"\theta", "theta"),
        ("ω₀", r"\omega_{0}", "omega0"),
        ("Δp", r"\Delta p", "Delta_p"),
        ("Κ2", "K_{2}", "Kappa2"),
        ("d (\u{b5}m)", r"\text{d ($\mu$m)}", "d__mu_m_"),
        ("Größe", r"\text{Größe}", "Grosse"),
    ] {
        let equation = Equation::parse("y", &format!("`{column}`"), &[column]).unwrap();
        assert_eq!(equation.export(Format::Latex), format!("y = {latex}"));
        assert!(equation.export(Format::NumPy).contains(&format!("def y({identifier}):")));
        assert!(equation.export(Format::Rust).contains(&format!("fn y({identifier}: f64)")));
    }
}

#[test]
#[ignore = "needs python3 with SymPy and NumPy"]
fn sympy_and_numpy_agree() {
    let equations = equations();
    for (format, language) in [(Format::SymPy, "sympy"), (Format::NumPy, "numpy")] {
        let case = |equation: &Equation| {
            let names: Vec<&str> = equation.used_inputs().collect();
            json!({"code": equation.export(format), "names": names, "rows": rows(equation)})
        };
        assert_agrees(&python(language, equations.iter().map(case)), &equations);
    }
}

#[test]
#[ignore = "needs python3 with SymPy and NumPy"]
fn python_keeps_the_value_on_inputs_with_a_large_offset() {
    let cases = [
        ("5*exp(-0.00111*(t - 1700000000)) + 20", 1_700_000_500.0, 5.0 * (-0.555f64).exp() + 20.0),
        ("2.5*exp(-(t - 1700000000.5)/900.0)", 1_700_000_900.5, 2.5 * (-1f64).exp()),
        ("exp(0.5*t - 1000.25)/t", 2001.0, 0.25f64.exp() / 2001.0),
        ("sigmoid(0.75*(t - 2010.5))", 2012.5, 1.0 / (1.0 + (-1.5f64).exp())),
        ("sin(0.0123456789*(t - 1700000000) + 0.5)", 1_700_000_010.0, 0.623456789f64.sin()),
    ];
    for (format, language) in
        [(Format::SymPy, "sympy"), (Format::SymPy, "lambdify"), (Format::NumPy, "numpy")]
    {
        let listed = cases.map(|(text, t, _)| {
            let code = Equation::parse("y", text, &["t"]).unwrap().export(format);
            json!({"code": code, "names": ["t"], "rows": [[t]]})
        });
        let printed = python(language, listed);
        assert_eq!(printed.lines().count(), cases.len());
        for (line, (.., value)) in printed.lines().zip(cases) {
            integration_tests::assert_near(line.parse().unwrap(), value, 1e-8);
        }
    }
}

#[test]
fn sympy_gets_rationals_only_around_a_large_offset() {
    let sympy = |text| Equation::parse("y", text, &["t"]).unwrap().export(Format::SymPy);
    assert_eq!(sympy("2.5*exp(-0.5*(t - 3.5))"), "2.5*exp(-0.5*(t - 3.5))");
    assert_eq!(
        sympy("2.5*exp(-0.5*(t - 2000.5))"),
        "2.5*exp(Rational('-0.5')*(t - Rational('2000.5')))"
    );
}

#[test]
fn latex_is_typeset_and_names_stay_text() {
    let equation =
        Equation::parse("E", "2.5e-7*x1^2/sqrt(`a_b%`) - pi/4*sin(x1 + 1)", &["x1", "a_b%"])
            .unwrap();
    let expected = r"E = \frac{2.5 \times 10^{-7} \, x_{1}^{2}}{\sqrt{\text{a\_b\%}}} - \frac{\pi}{4} \, \sin\left(x_{1} + 1\right)";
    assert_eq!(equation.export(Format::Latex), expected);
}

#[test]
fn graphviz_has_the_tree_and_names_stay_text() {
    let equation = Equation::parse("y", "-`a\"\\N`/2.5", &["a\"\\N"]).unwrap();
    let expected = r#"digraph {
    label="y";
    ordering=out;
    n1 [label="a\"\\N", shape=box];
    n2 [label="-", shape=ellipse];
    n2 -> n1;
    n3 [label="2.5", shape=plain];
    n4 [label="/", shape=ellipse];
    n4 -> n2;
    n4 -> n3;
}"#;
    assert_eq!(equation.export(Format::Dot), expected);
}

#[test]
fn the_plugins_example_finds_its_law() {
    assert_eq!(equations()[0].to_string(), "1.3*softplus(2*x0) - gauss(x1)");
}
