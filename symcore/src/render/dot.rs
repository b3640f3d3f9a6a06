//! The expression tree as a Graphviz graph.

use std::fmt::Write;

use super::name;
use crate::expr::{Expr, View};

pub(crate) fn dot(expr: &Expr, inputs: &[String], target: &str) -> String {
    let mut graph = format!("digraph {{\n    label={};\n    ordering=out;\n", quoted(target));
    let constant = |leaf: Expr| leaf.text(inputs);
    let mut nodes = 0;
    expr.fold(|view| {
        let (label, shape, arguments) = match view {
            View::Input(index) => (name(inputs, index), "box", Vec::new()),
            View::Exact(exact) => (constant(exact.into()), "plain", Vec::new()),
            View::Parameter { value, .. } => {
                (constant(Expr::parameter(value)), "plain", Vec::new())
            }
            View::Unary(primitive, a) => (primitive.name().to_owned(), "ellipse", vec![a]),
            View::Binary(primitive, a, b) => (primitive.name().to_owned(), "ellipse", vec![a, b]),
            View::Custom(operator, arguments) => (operator.name().to_owned(), "ellipse", arguments),
        };
        nodes += 1;
        let _ = writeln!(graph, "    n{nodes} [label={}, shape={shape}];", quoted(&label));
        for argument in arguments {
            let _ = writeln!(graph, "    n{nodes} -> n{argument};");
        }
        nodes
    });
    graph + "}"
}

/// Graphviz expands backslash escapes and HTML entities in a label.
fn quoted(label: &str) -> String {
    let escaped = label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}
